// Inputs whose values the test also has on the host, and comparisons against plain loops.
#pragma once

#include <cstdint>
#include <functional>
#include <vector>

#include <gtest/gtest.h>

#include <sinter/sinter.hpp>

namespace sinter::testing {

using Values = std::vector<double>;

/// An evaluated array and the same elements on the host.
struct Sample {
  Array array;
  Values host;

  double operator[](std::int64_t position) const {
    return host[static_cast<std::size_t>(position)];
  }
};

/// Pseudo-random multiples of 1/64 in [−2, 2), which every floating dtype holds exactly.
Sample sample(const Shape& shape, DType dtype = float32, unsigned seed = 1);

/// Evaluated zeros, for tests that count rather than compare.
Array input(const Shape& shape, DType dtype = float32);

/// `element(0)`, `element(1)`, … `element(count - 1)`.
Values tabulate(std::int64_t count, const std::function<double(std::int64_t)>& element);

/// Whether each element is within `tolerance` times the larger of 1 and its expected size. NaN
/// matches NaN.
::testing::AssertionResult matches(const Array& actual, const Values& expected,
                                   double tolerance = 0);

/// How many steps evaluating the arrays would take, which must be the same for the CPU and a GPU.
std::size_t step_count(const std::vector<Array>& arrays, const Options& options = {});

}  // namespace sinter::testing
