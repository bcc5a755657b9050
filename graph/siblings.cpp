#include "graph/siblings.hpp"

namespace sinter::graph {

void make_siblings(std::span<const Array> results) {
  Node* first = nullptr;
  for (const Array& result : results) {
    Node* const node = Access::node(result).get();
    if (node->evaluated) continue;  // It is empty.
    node->has_siblings = true;
    Node* const last = first ? first->ring[0] : node;
    if (!first) first = node;
    node->ring = {last, first};
    last->ring[1] = first->ring[0] = node;
  }
}

std::vector<NodeRef> siblings_of(const Node& result) {
  std::vector<NodeRef> others;  // If there is a failure, they are dropped after the lock.
  const std::scoped_lock lock(siblings_mutex());
  for (Node* other = result.ring[1]; other != &result; other = other->ring[1]) {
    NodeRef& place = others.emplace_back();
    place = share(other);
  }
  return others;
}

bool drop_sibling(Node& result) {
  const std::scoped_lock lock(siblings_mutex());
  if (!result.references.drop()) return false;
  leave_ring(result);
  return true;
}

void leave_ring(Node& result) {
  const auto [before, after] = std::exchange(result.ring, {&result, &result});
  before->ring[1] = after;
  after->ring[0] = before;
}

std::mutex& siblings_mutex() {
  static constinit std::mutex mutex;
  return mutex;
}

}  // namespace sinter::graph
