#pragma once

#include <utility>

#include "calls/vocabulary.hpp"

namespace sinter::calls {

/// The extents and strides of a tensor in one of cuDNN's graphs.
struct StridedShape {
  Shape shape;
  graph::PerAxis strides;

  static StridedShape dense(const Shape& shape) { return {shape, graph::row_major_strides(shape)}; }

  StridedShape swapped(std::size_t first, std::size_t second) const {
    StridedShape other = *this;
    std::swap(other.shape[first], other.shape[second]);
    std::swap(other.strides[first], other.strides[second]);
    return other;
  }
};

}  // namespace sinter::calls
