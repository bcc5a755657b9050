// What the examples of docs/from-numpy-and-cumo.md are checked with. They stay outside the
// library's namespace, so that each `sn::` is needed as it is there.
#pragma once

#include <cmath>
#include <numbers>

#include "tests/support/on_device.hpp"
#include "tests/support/samples.hpp"

namespace migration {

using namespace sn::indexing;
using namespace std::complex_literals;
using sn::testing::matches;
using sn::testing::Values;
using std::numbers::pi;

inline constexpr double rounding = 1e-14;

/// Whether `actual` has this shape and these elements.
inline ::testing::AssertionResult holds(const sn::Array& actual, const sn::Shape& shape,
                                        const Values& expected, double tolerance = 0) {
  if (actual.shape() == shape) return matches(actual, expected, tolerance);
  return ::testing::AssertionFailure() << "the shape is " << actual.shape() << ", not " << shape;
}

/// Whether each element is at least `low`, and below `high`.
inline ::testing::AssertionResult lies_in(const sn::Array& actual, double low, double high) {
  for (const double element : actual.to_vector<double>()) {
    if (element < low || element >= high) return ::testing::AssertionFailure() << element;
  }
  return ::testing::AssertionSuccess();
}

#define EXPECT_HOLDS(...) EXPECT_TRUE(holds(__VA_ARGS__))

/// The arrays that the examples work on.
inline sn::Array first_matrix() { return sn::array({{3, 1, 2}, {4, 8, 6}}, sn::float64); }
inline sn::Array second_matrix() { return sn::array({{1, 2, 2}, {0, 1, 3}}, sn::float64); }
inline sn::Array matrix_with_nan() { return sn::array<double>({{3, NAN, 2}, {4, 8, 6}}); }
inline sn::Array tens() { return sn::array({10, 20, 30, 40}, sn::float32); }

}  // namespace migration
