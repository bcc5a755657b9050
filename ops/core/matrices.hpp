// What the functions of matrices share.
#pragma once

#include <sinter/manipulation.hpp>

#include "ops/core/lookup.hpp"
#include "ops/core/precision.hpp"

namespace sinter::ops {

/// `a`, unless it has fewer than two axes.
inline Array matrices_only(const Array& a) {
  if (a.ndim() < 2)
    fail<ShapeError>("an array of shape {} is not a matrix or a batch of them", a.shape());
  return a;
}

/// `a`, unless it is not square matrices.
inline Array squares_only(const Array& a) {
  if (matrices_only(a).shape(-2) != a.shape(-1))
    fail<ShapeError>("needs square matrices, not shape {}", a.shape());
  return a;
}

/// The right-hand sides `b` for the matrices `a`, with a vector as one column.
inline Array right_hand_sides(const Array& a, const Array& b) {
  require_same_device(matrices_only(a), b);
  Array columns = b.ndim() == 1 ? expand_dims(b, -1) : b;
  if (b.ndim() == 0 || columns.shape(-2) != a.shape(-2) ||
      !try_broadcast(batch_of(a.shape()), batch_of(columns.shape()))) {
    fail<ShapeError>(
        "matrices of shape {} need a vector of {} elements, or matrices with as many rows whose "
        "batch broadcasts, but b has shape {}; give a batch of vectors a last axis of 1",
        a.shape(), a.shape(-2), b.shape());
  }
  return columns;
}

/// The conjugate transposes.
inline Array adjoint(const Array& a) { return conj(matrix_transpose(a)); }

/// Ones on the diagonals of matrices of `shape`.
inline Array identity(const Shape& shape, DType dtype, Device device) {
  const Array rows = expand_dims(positions_up_to(shape[shape.size() - 2], device), -1);
  return broadcast_to((rows == positions_up_to(shape[shape.size() - 1], device)).astype(dtype),
                      shape);
}

/// `a`, which is in the dtype that `dtype` is computed in or in that of its parts, rounded to suit.
inline Array narrowed(const Array& a, DType dtype) {
  return is_half(dtype) && a.dtype() == float32 ? a.astype(dtype) : a;
}

}  // namespace sinter::ops
