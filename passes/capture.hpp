#pragma once

#include <span>

#include "graph/node.hpp"
#include "passes/program.hpp"

namespace sinter::passes {

/// A program, and the nodes that it was read from. The evaluation lock must be held throughout.
struct Capture {
  Program program;
  PerValue<graph::Node*> nodes;
  PerValue<bool> held_outside;  ///< Something other than the captured nodes refers to it.
  Table<InputId, const graph::BufferRef*> buffers;
};

/// Flattens everything that `outputs` depend on, operands first.
Capture capture(std::span<const graph::NodeRef> outputs);

}  // namespace sinter::passes
