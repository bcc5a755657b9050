#pragma once

#include "passes/ir/plan.hpp"

namespace sinter::passes {

/// Lets small kernels around writes, such as the walls of a grid, run in turn in one launch.
void chain_writes(Plan& plan);

}  // namespace sinter::passes
