#pragma once

#include <sinter/options.hpp>

#include "passes/ir/program.hpp"

namespace sinter::passes {

/// Whether a thin update that reads an array which is yet to be computed may compute that again.
enum class Walls : std::uint8_t { fused, in_place };

/// Decides which writes change their array in place, at the cost of their region. Any other update
/// chooses between old and new at every element, and so fuses like an elementwise op. A scatter is
/// always in place, on a copy if need be.
Program plan_writes(Program program, const Options& options, Walls walls);

}  // namespace sinter::passes
