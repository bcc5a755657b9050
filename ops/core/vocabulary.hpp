// NumPy's functions build nodes, and so use the graph's names as their own.
#pragma once

#include "graph/node.hpp"

namespace sinter::ops {

using namespace graph;

}  // namespace sinter::ops
