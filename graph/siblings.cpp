#include "graph/siblings.hpp"

namespace sinter::graph {

void make_siblings(std::span<const Array> results) {
  const std::size_t count = results.size();
  const auto node = [&](std::size_t place) { return Access::node(results[place % count]).get(); };
  for (std::size_t place = 0; place < count; ++place) {
    node(place)->has_siblings = true;
    node(place)->ring = {node(place + count - 1), node(place + 1)};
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
