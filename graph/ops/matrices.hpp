// The shapes of batches of matrices.
#pragma once

#include <span>

#include <sinter/array.hpp>

namespace sinter::graph {

/// The extents before the last `own` axes.
inline Shape batch_of(const Array& a, std::size_t own = 2) {
  return std::span(a.shape().begin(), a.shape().size() - own);
}

/// `shape`, followed by more `extents`.
inline Shape extended(Shape shape, const Shape& extents) {
  for (const std::int64_t extent : extents) shape.push_back(extent);
  return shape;
}

}  // namespace sinter::graph
