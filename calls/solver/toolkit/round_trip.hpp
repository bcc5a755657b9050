#pragma once

#include "backend/runtime/command.hpp"
#include "calls/solver/call.hpp"

namespace sinter::calls {

/// Runs a factorisation of arrays that are on a GPU by the host's LAPACK.
backend::Command prepare_round_trip(const CallSite& site);

}  // namespace sinter::calls
