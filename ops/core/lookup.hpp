// Reads at indices that are in range by construction, which need no check.
#pragma once

#include "graph/view.hpp"
#include "ops/core/selection.hpp"

namespace sinter::ops {

/// The positions along a vector: 0, 1, 2, … as int64.
inline Array positions_up_to(std::int64_t count, Device device) {
  return make_leaf(Iota{}, int64, {count}, device);
}

/// The selection of a vector's elements at `indices`.
inline Selection select_in_vector(const Array& indices, bool may_repeat) {
  return {indices.shape(), {View{{View::Pick{}}}, {0}}, {indices}, may_repeat};
}

/// The elements of `vector` at `indices`.
inline Array look_up(const Array& vector, const Array& indices) {
  return read(vector, select_in_vector(indices, true));
}

/// From each row of a matrix, the elements at that row of `indices`, or at their only row.
inline Array look_up_in_rows(const Array& rows, const Array& indices) {
  const Shape shape{rows.shape(0), indices.shape(1)};
  return read(rows, {shape, {broadcast_view({rows.shape(0), 1}, shape), {1}}, {indices}, true});
}

}  // namespace sinter::ops
