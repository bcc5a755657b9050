// Products and norms.
#pragma once

#include <cstdint>
#include <optional>

#include <sinter/array.hpp>

namespace sinter {

/// The matrix product, with NumPy's rules for vectors and for broadcasting batches of matrices.
Array matmul(const Array& a, const Array& b);

/// Sums of products along the last axis of `a` and the last but one, or only, axis of `b`. The
/// result has all their other axes. A 0-d operand scales the other.
Array dot(const Array& a, const Array& b);

/// Sums of products along the last axis of each. The result has all their other axes.
Array inner(const Array& a, const Array& b);

/// Sums of `conj(a) * b` along `axis` of each. Their other axes broadcast.
Array vecdot(const Array& a, const Array& b, std::int64_t axis = -1);

/// Sums of products over the last `count` axes of `a` and the first `count` of `b`.
Array tensordot(const Array& a, const Array& b, std::int64_t count = 2);
/// Sums of products over pairs of axes, one from each list.
Array tensordot(const Array& a, const Array& b, const Axes& a_axes, const Axes& b_axes);

/// The matrix of each element of `a` times each element of `b`.
Array outer(const Array& a, const Array& b);

/// The Kronecker product: a block for each element of `a`, which is that element times `b`.
Array kron(const Array& a, const Array& b);

/// The sum along `diagonal(a, offset, first_axis, second_axis)`.
Array trace(const Array& a, std::int64_t offset = 0, std::int64_t first_axis = 0,
            std::int64_t second_axis = 1);

/// Options of `norm`.
struct NormOptions {
  std::optional<double> ord = {};  ///< Any order for vectors; ±1 or ±infinity for matrices.
  Axes axes = all_axes;            ///< One for norms of vectors, or two for norms of matrices.
  bool keepdims = false;           ///< Leave each reduced axis in place, with extent 1.
};

/// NumPy's `linalg.norm`. With no order it is the root of the sum of squared magnitudes: the
/// Euclidean or Frobenius norm.
Array norm(const Array& a, const NormOptions& options = {});

}  // namespace sinter
