#pragma once

#include "graph/walk.hpp"
#include "passes/capture/padding.hpp"
#include "passes/ir/program.hpp"

namespace sinter::passes {

using graph::Walk;

/// A program, and the nodes that it was read from. Those need their device's lock.
struct Capture {
  Program program;
  PerValue<graph::Node*> nodes;         ///< Null for a number that lives in its user's node.
  PerValue<bool> held_outside;          ///< Something other than the captured nodes refers to it.
  Table<InputId, bool> shared_outside;  ///< Likewise for a buffer.
};

/// Flattens a walk, whose inputs keep their places. Given `guards`, the program's numbers and
/// offsets become variables, in the order in which they appear, and then the lengths of `padding`.
Capture capture(const Walk& walk, graph::Guards* guards = nullptr, const Padding& padding = {});

}  // namespace sinter::passes
