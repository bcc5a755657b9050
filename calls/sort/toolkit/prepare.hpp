#pragma once

#include "backend/runtime/command.hpp"
#include "calls/sort/call.hpp"

namespace sinter::calls {

/// Gives CUB each line in turn.
backend::Command prepare_on_cub(const CallSite& site, const passes::Step& step);

}  // namespace sinter::calls
