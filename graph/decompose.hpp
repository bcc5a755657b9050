// What each call computes, written in ordinary operations for a device that has no routine for it.
#pragma once

#include <vector>

#include <sinter/array.hpp>

#include "graph/calls.hpp"

namespace sinter::graph {

/// Each gives the results of a call, whose own shape is `shape`.
std::vector<Array> decompose(Kron call, const Shape& shape, const std::vector<Array>& operands);
std::vector<Array> decompose(const BatchNorm& call, const Shape& shape,
                             const std::vector<Array>& operands);
std::vector<Array> decompose(const Convolution& call, const Shape& shape,
                             const std::vector<Array>& operands);
std::vector<Array> decompose(const Pooling& call, const Shape& shape,
                             const std::vector<Array>& operands);

}  // namespace sinter::graph
