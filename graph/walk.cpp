#include "graph/walk.hpp"

#include <algorithm>
#include <ranges>
#include <set>

#include "graph/siblings.hpp"

namespace sinter::graph {

Walk::Walk(std::span<const Array> outputs) {
  for (const Array& output : outputs) add(*Access::node(output));
}

void Walk::clear() {
  visits_.clear();
  inputs_.clear();
  outside_references_.clear();
  outputs_.clear();
  meets_siblings_ = false;
  siblings_.clear();
  if (++serial_ % serials_reserved == 0) serial_ = reserve_serials();
}

std::uint64_t Walk::reserve_serials() {
  static constinit std::atomic<std::uint64_t> next = serials_reserved;
  return next.fetch_add(serials_reserved, std::memory_order_relaxed);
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
    for (; unseen != top->operands.end(); ++unseen) {
      if ((*unseen)->walk == serial) continue;
      if ((*unseen)->operands.size() > 0) break;
      (*unseen)->walk = serial;
      visit(**unseen);
    }
    if (unseen != top->operands.end()) {
      top->place = static_cast<std::uint32_t>(unseen - top->operands.begin()) + 1;
      top = push(*unseen, top);
    } else {
      visit(*std::exchange(top, top->next));
    }
  }
  if (!std::exchange(visits_[output.place].is_output, true)) outputs_.push_back(output.place);
}

[[gnu::always_inline]] inline void Walk::visit(Node& node) {
  meets_siblings_ |= node.has_siblings;
  Visit* const visits = visits_.data();
  for (const Node* operand : node.operands) {
    Visit& used = visits[operand->place];
    --used.outside_references;
    if (operand->operation != node.operation) used.ends_operation = true;
  }
  node.place = static_cast<std::uint32_t>(visits_.size());
  visits_.push_back({&node, node.references.value()});

  Buffer* buffer = node.buffer.get();
  if (!buffer) return;
  if (buffer->place >= inputs_.size() || inputs_[buffer->place] != buffer) {
    buffer->place = static_cast<std::uint32_t>(inputs_.size());
    inputs_.push_back(buffer);
    outside_references_.push_back(buffer->references.value());
  }
  --outside_references_[buffer->place];
}

void Walk::add_siblings() {
  if (!meets_siblings_) return;
  std::set<const Node*> calls;
  for (std::size_t place = 0, reached = visits_.size(); place < reached; ++place) {
    const Node* result = visits_[place].node;
    if (!is_in_ring(*result)) continue;
    // Only its results refer to a call.
    const Node* call = result->operands[0];
    if (visits_[call->place].outside_references == 0 || !calls.insert(call).second) continue;
    for (NodeRef& sibling : siblings_of(*result)) {
      if (reaches(*sibling)) continue;
      Node& node = *siblings_.emplace_back(std::move(sibling));
      node.walk = serial_;
      visit(node);
      --visits_.back().outside_references;
    }
  }
}

std::vector<BufferRef> Walk::hold_inputs() const {
  std::vector<BufferRef> held(inputs_.size());
  std::ranges::transform(inputs_, held.begin(), share<Buffer>);
  return held;
}

std::vector<bool> Walk::needed_by(std::span<const std::uint32_t> places,
                                  const std::vector<bool>& is_end) const {
  std::vector<bool> is_needed(visits_.size());
  for (const std::uint32_t place : places) is_needed[place] = true;
  for (const Visit& user : visits_ | std::views::reverse) {
    const Node& node = *user.node;
    if (!is_needed[node.place] || (!is_end.empty() && is_end[node.place])) continue;
    for (const Node* operand : node.operands) is_needed[operand->place] = true;
  }
  return is_needed;
}

}  // namespace sinter::graph
