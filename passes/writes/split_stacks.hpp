#pragma once

#include "passes/writes/find_stacks.hpp"

namespace sinter::passes {

/// Keeps the slabs of each stack apart, through elementwise ops, slices and reductions across them.
/// A stack that is an output becomes writes to a blank array, which can then be one kernel.
Program split_stacks(Program program, const Stacks& stacks);

}  // namespace sinter::passes
