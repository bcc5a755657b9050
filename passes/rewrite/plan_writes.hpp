#pragma once

#include <sinter/options.hpp>

#include "passes/ir/program.hpp"

namespace sinter::passes {

/// Decides which writes change their array in place, at the cost of their region. Any other update
/// chooses between old and new at every element, and so fuses like an elementwise op. A scatter is
/// always in place, on a copy if need be.
Program plan_writes(Program program, const Options& options);

}  // namespace sinter::passes
