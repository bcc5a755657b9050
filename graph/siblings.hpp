// The results of one call know of each other, so that computing one can settle them all. They form
// a ring of uncounted pointers, which a result leaves when it settles or its last reference goes.
#pragma once

#include <mutex>
#include <span>
#include <vector>

#include "graph/node.hpp"

namespace sinter::graph {

/// Makes a ring of new results, before any other thread can see them.
void make_siblings(std::span<const Array> results);

/// The others in a result's ring.
std::vector<NodeRef> siblings_of(const Node& result);

/// `references.drop()` for a result, which must not be found once that has returned true.
bool drop_sibling(Node& result);

/// Whether a node may be in a ring, and so must be dropped with `drop_sibling`.
inline bool is_in_ring(const Node& node) {
  return node.has_siblings && !node.evaluated.load(std::memory_order_acquire);
}

/// Takes a result out of its ring, as it must be before it settles. The mutex below must be held.
void leave_ring(Node& result);

/// It guards every ring. No other lock is taken while it is held.
std::mutex& siblings_mutex();

}  // namespace sinter::graph
