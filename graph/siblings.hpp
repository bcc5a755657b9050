// The results of one call know of each other, so that computing one can settle them all. They form
// a ring of uncounted pointers, which a result leaves when its last reference goes.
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

/// It guards every ring. No other lock is taken while it is held.
std::mutex& siblings_mutex();

}  // namespace sinter::graph
