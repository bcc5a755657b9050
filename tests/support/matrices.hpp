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
struct Numbers {
  Shape shape;
  std::vector<Number> values;
};

/// Pseudo-random small numbers that `dtype` holds exactly, other ones at each call in a test. Sums
/// of some hundreds of their products are exact in float32.
Numbers random_numbers(const Shape& shape, DType dtype = float32);

/// Each matrix transposed.
Numbers transposed(const Numbers& a);

/// The matrix products. Batches broadcast.
Numbers product(const Numbers& a, const Numbers& b);

/// The Kronecker product of `factors` times `x`. Batches broadcast.
Numbers kronecker_product(const std::vector<Numbers>& factors, const Numbers& x);

/// Elementwise arithmetic. `b` broadcasts to `a`.
Numbers operator*(Number factor, Numbers a);
Numbers operator+(Numbers a, const Numbers& b);

/// `function` of each element of a real array.
Numbers mapped(Numbers a, const std::function<double(double)>& function);

/// The largest magnitude.
double largest(const Numbers& a);

/// How the matrices of an array lie in memory. Any gaps hold NaN, to expose a stray read.
enum class Placement : std::uint8_t {
  dense,
  column_major,
  sliced,   ///< Inside larger matrices.
  shifted,  ///< Dense, but one element into its buffer.
  flipped,  ///< The last row first.
  pending,  ///< Not computed yet.
};

std::ostream& operator<<(std::ostream& out, Placement placement);

/// `a` on the default device.
Array stored(const Numbers& a, DType dtype = float32, Placement placement = Placement::dense);

/// An error of `relative` times the larger of an element's magnitude and `least_magnitude`.
struct Allowance {
  double relative = 0;
  double least_magnitude = 1;
};

/// Whether `actual` has this dtype, and the shape and elements of `expected`. Integers wrap, and
/// NaN matches NaN.
::testing::AssertionResult agrees(const Array& actual, DType dtype, const Numbers& expected,
                                  Allowance allowance = {});

}  // namespace sinter::testing
