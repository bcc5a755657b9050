#pragma once

#include <sinter/options.hpp>

#include "passes/ir/hardware.hpp"
#include "passes/ir/program.hpp"

namespace sinter::passes {

/// Runs the rewrites that the program's calls bring with them, such as one that lets a call take
/// over the operations that follow it. Operands must have been placed.
Program rewrite_calls(Program program, const Options& options, const Hardware& hardware);

}  // namespace sinter::passes
