#include "graph/siblings.hpp"

namespace sinter::graph {

void make_siblings(std::span<const Array> results) {
  Node* before = Access::node(results.back()).get();
  for (const Array& result : results) {
    Node* node = Access::node(result).get();
    node->has_siblings = true;
    node->ring[0] = before;
    before->ring[1] = node;
    before = node;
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
  const auto [before, after] = result.ring;
  before->ring[1] = after;
  after->ring[0] = before;
  return true;
}

std::mutex& siblings_mutex() {
  static constinit std::mutex mutex;
  return mutex;
}

}  // namespace sinter::graph
