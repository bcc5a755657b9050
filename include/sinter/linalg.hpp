// Products and norms, with the solvers.
#pragma once

#include <concepts>
#include <cstdint>
#include <optional>
#include <string_view>
#include <vector>

#include <sinter/array.hpp>
#include <sinter/solvers.hpp>

#pragma GCC visibility push(default)
namespace sinter {

/// Options of `matmul`.
struct MatmulOptions {
  /// Of the result. Half-precision matrices give float32 without being widened first.
  std::optional<DType> dtype = {};
};

/// The matrix product, with NumPy's rules for vectors and for broadcasting batches of matrices.
Array matmul(const Array& a, const Array& b, MatmulOptions options = {});

/// Options of `gemm` and `gemm_batched`.
struct GemmOptions {
  Scalar alpha = 1;          ///< While it is 0, `a` and `b` are never read.
  Scalar beta = 0;           ///< While it is 0, `c` is never read.
  bool transpose_a = false;  ///< Swap the last two axes of `a`.
  bool transpose_b = false;
};

/// `alpha * matmul(a, b) + beta * c`, rounded once. `c` has the shape of the product.
Array gemm(const Array& a, const Array& b, const Array& c, const GemmOptions& options = {});

/// `gemm` for each place in lists of matrices, which may differ in shape and layout, all in one
/// launch. `cs` may be empty while `beta` is 0.
std::vector<Array> gemm_batched(const std::vector<Array>& as, const std::vector<Array>& bs,
                                const std::vector<Array>& cs, const GemmOptions& options = {});

/// The Kronecker product of the matrices `factors` times the vector `x`, without forming it. Axes
/// before those of a matrix or vector are a batch, and broadcast.
Array kron_matvec(const std::vector<Array>& factors, const Array& x);

/// Sums of products in Einstein's notation, such as `"bij,bjk->bik"`.
Array einsum(std::string_view subscripts, const std::vector<Array>& operands);
template <std::convertible_to<Array>... More>
Array einsum(std::string_view subscripts, const Array& first, const More&... more) {
  return einsum(subscripts, std::vector<Array>{first, more...});
}

/// Sums of products along the last axis of `a` and the last but one, or only, axis of `b`. The
/// result has all their other axes. A 0-d operand scales the other.
Array dot(const Array& a, const Array& b);

/// Sums of products along the last axis of each. The result has all their other axes.
Array inner(const Array& a, const Array& b);

/// Sums of `conj(a) * b` along `axis` of each. Their other axes broadcast.
Array vecdot(const Array& a, const Array& b, std::int64_t axis = -1);

/// `vecdot` of all the elements of each, in row-major order.
Array vdot(const Array& a, const Array& b);

/// Each matrix of `a` times a vector along the last axis of `v`. Their batches broadcast.
Array matvec(const Array& a, const Array& v);
/// The conjugate of each vector along the last axis of `v`, times a matrix of `a`.
Array vecmat(const Array& v, const Array& a);

/// The cross product of the vectors of three elements along `axis` of each. Other axes broadcast.
Array cross(const Array& a, const Array& b, std::int64_t axis = -1);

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
  std::optional<double> ord = {};  ///< Any order for vectors; ±1, ±2 or ±infinity for matrices.
  Axes axes = all_axes;            ///< One for norms of vectors, or two for norms of matrices.
  bool keepdims = false;           ///< Leave each reduced axis in place, with extent 1.
};

/// NumPy's `linalg.norm`. With no order it is the root of the sum of squared magnitudes: the
/// Euclidean or Frobenius norm.
Array norm(const Array& a, const NormOptions& options = {});

namespace linalg {

/// `norm` of vectors that run over any number of axes.
Array vector_norm(const Array& a, const NormOptions& options = {});

/// Options of `matrix_norm`.
struct MatrixNormOptions {
  std::optional<double> ord = {};  ///< As in `norm`; by default, Frobenius's.
  bool nuclear = false;            ///< The sum of the singular values, in place of an order.
  bool keepdims = false;           ///< Leave the last two axes in place, with extent 1.
};

/// `norm` of the matrices in the last two axes.
Array matrix_norm(const Array& a, const MatrixNormOptions& options = {});

}  // namespace linalg

}  // namespace sinter
#pragma GCC visibility pop
