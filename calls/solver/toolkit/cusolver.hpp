#pragma once

#include "backend/runtime/command.hpp"
#include "calls/solver/call.hpp"

namespace sinter::calls {

/// The bytes of scratch memory that cuSOLVER or cuBLAS needs for a `Solver`.
std::int64_t cusolver_workspace(const CallSite& site);

backend::Command prepare_on_cusolver(const CallSite& site, const passes::Step& step);

}  // namespace sinter::calls
