#pragma once

#include "passes/lower/kernel_builder.hpp"

namespace sinter::passes {

/// Makes a kernel of code whose strides are over `axes`. It puts the kept axes first, orders them
/// as the largest array lies in memory, and joins neighbours that every address steps through
/// evenly.
Kernel collapse_axes(Traversal traversal, const std::vector<Axis>& axes,
                     Table<Ref, Instruction> code);

}  // namespace sinter::passes
