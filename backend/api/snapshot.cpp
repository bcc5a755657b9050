#include "backend/api/snapshot.hpp"

namespace sinter::backend {

Snapshot::Snapshot(const graph::Walk& walk, passes::Memory memory, graph::Guards* guards,
                   const passes::Padding& padding) {
  passes::Capture captured = passes::capture(walk, guards, padding);
  survivors = settle_ownership(captured, memory);
  program = std::move(captured.program);
  places.reserve(captured.nodes.size());
  for (const graph::Node* node : captured.nodes) places.add(node ? node->place : 0);
}

}  // namespace sinter::backend
