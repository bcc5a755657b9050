// Batches of matrices on the host, their products by plain loops, and copies of them on a device.
#pragma once

#include <complex>
#include <cstdint>
#include <functional>
#include <vector>

#include <gtest/gtest.h>

#include <sinter/sinter.hpp>

namespace sinter::testing {

using Number = std::complex<double>;

/// Row-major elements, in double precision whatever dtype they stand for.
struct Tensor {
  Shape shape;
  std::vector<Number> values;
};

/// Pseudo-random small numbers that `dtype` holds exactly, other ones at each call in a test. Sums
/// of some hundreds of their products are exact in float32.
Tensor random_tensor(const Shape& shape, DType dtype = float32);

/// Each matrix transposed.
Tensor transposed(const Tensor& a);

/// The matrix products. Batches broadcast.
Tensor product(const Tensor& a, const Tensor& b);

/// The Kronecker product of `factors` times `x`. Batches broadcast.
Tensor kronecker_product(const std::vector<Tensor>& factors, const Tensor& x);

/// Elementwise arithmetic. `b` broadcasts to `a`.
Tensor operator*(Number factor, Tensor a);
Tensor operator+(Tensor a, const Tensor& b);

/// `function` of each element of a real tensor.
Tensor mapped(Tensor a, const std::function<double(double)>& function);

/// The largest magnitude.
double largest(const Tensor& a);

/// How the matrices of an array lie in memory. Any gaps hold NaN, to expose a stray read.
enum class Storage : std::uint8_t {
  dense,
  column_major,
  sliced,   ///< Inside larger matrices.
  shifted,  ///< Dense, but one element into its buffer.
  flipped,  ///< The last row first.
  pending,  ///< Not computed yet.
};

std::ostream& operator<<(std::ostream& out, Storage storage);

/// `a` on the default device.
Array stored(const Tensor& a, DType dtype = float32, Storage storage = Storage::dense);

/// An error of `relative` times the larger of an element's magnitude and `least_magnitude`.
struct Allowance {
  double relative = 0;
  double least_magnitude = 1;
};

/// Whether `actual` has this dtype, and the shape and elements of `expected`. Integers wrap, and
/// NaN matches NaN.
::testing::AssertionResult agrees(const Array& actual, DType dtype, const Tensor& expected,
                                  Allowance allowance = {});

}  // namespace sinter::testing
