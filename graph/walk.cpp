#include "graph/walk.hpp"

namespace sinter::passes {

using graph::Node;

Walk::Walk(std::span<const Array> outputs) {
  for (const Array& output : outputs) add(*graph::Access::node(output));
}

void Walk::clear() {
  visits_.clear();
  inputs_.clear();
  outputs_.clear();
  serial_ = next_serial();
}

std::uint64_t Walk::next_serial() {
  static constinit std::uint64_t latest = 0;
  return ++latest;
}

void Walk::add(Node& output) {
  const std::uint64_t serial = serial_;
  const auto push = [serial](Node* node, Node* below) {
    for (const Node* operand : node->operands) __builtin_prefetch(operand, 1);
    node->walk = serial;
    node->next = below;
    node->place = 0;  // Until its visit, the number of its operands that have been seen.
    return node;
  };
  for (Node* top = output.walk == serial ? nullptr : push(&output, nullptr); top;) {
    const auto* unseen = top->operands.begin() + top->place;
    while (unseen != top->operands.end() && (*unseen)->walk == serial) ++unseen;
    if (unseen != top->operands.end()) {
      top->place = static_cast<std::uint32_t>(unseen - top->operands.begin()) + 1;
      top = push(*unseen, top);
    } else {
      visit(*std::exchange(top, top->next));
    }
  }
  if (!std::exchange(visits_[output.place].is_output, true)) outputs_.push_back(output.place);
}

inline void Walk::visit(Node& node) {
  Visit* const visits = visits_.data();
  for (const Node* operand : node.operands) {
    Visit& used = visits[operand->place];
    --used.outside_references;
    if (operand->operation != node.operation) used.ends_operation = true;
  }
  node.place = static_cast<std::uint32_t>(visits_.size());
  visits_.push_back({&node, node.references.value()});

  graph::Buffer* buffer = node.buffer.get();
  if (!buffer) return;
  if (buffer->place >= inputs_.size() || inputs_[buffer->place].buffer != buffer) {
    buffer->place = static_cast<std::uint32_t>(inputs_.size());
    inputs_.push_back({buffer, buffer->references.value()});
  }
  --inputs_[buffer->place].outside_references;
}

}  // namespace sinter::passes
