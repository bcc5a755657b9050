// A *stack* is an array that is written slab by slab along a short axis, as by `stack` or by a loop
// of `f.at(i) = …`. Choosing among the slabs at each element would compute them all there.
#pragma once

#include "passes/ir/program.hpp"

namespace sinter::passes {

/// Whether the program has a stack that is worth splitting.
bool has_stacks(const Program& program);

/// Keeps the slabs of each stack apart, through elementwise ops, slices and reductions across them.
/// A stack that is an output becomes writes to a blank array, which can then be one kernel.
Program split_stacks(Program program);

}  // namespace sinter::passes
