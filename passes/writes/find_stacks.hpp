// A *stack* is an array that is written slab by slab along a short axis, as by `stack` or by a loop
// of `f.at(i) = …`. Choosing among the slabs at each element would compute them all there.
#pragma once

#include "passes/ir/program.hpp"

namespace sinter::passes {

/// For each value that is best computed as separate slabs, the axis that they lie along.
using Stacks = PerValue<std::optional<std::size_t>>;

/// The runs of updates that write most of an array's slabs, and the elementwise ops on those, if
/// all that reads them can take them slab by slab. Empty if there are none.
Stacks find_stacks(const Program& program);

/// Whether `user` needs only one slab of its operand, or else reduces across them all.
bool takes_slabs(const Value& user, std::size_t axis);

}  // namespace sinter::passes
