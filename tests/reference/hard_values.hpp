// Seeded hard inputs for elementwise functions, and their answers from long double.
#pragma once

#include <cmath>
#include <functional>
#include <random>
#include <string>

#include <gtest/gtest.h>

#include <sinter/sinter.hpp>

#include "tests/reference/compare.hpp"

namespace sinter::reference {

/// `x` rounded to the precision and range of an inexact dtype.
inline long double rounded(long double x, DType dtype) {
  if (!std::isfinite(x)) return x;
  const long double unit = spacing(dtype, std::fabs(x));
  const long double nearest = std::rint(x / unit) * unit;
  return std::fabs(nearest) > finfo(dtype).max ? std::copysign(HUGE_VALL, x) : nearest;
}

inline Number rounded(Number z, DType dtype) {
  return {rounded(z.real(), dtype), rounded(z.imag(), dtype)};
}

/// Draws finite numbers of a dtype, of either sign.
class HardValues {
 public:
  explicit HardValues(DType dtype) : dtype_(dtype), limits_(finfo(dtype)) {}

  long double between(long double low, long double high) {
    return rounded(low + (high - low) * fraction(), dtype_);
  }

  /// From all over the range, its two ends, around 1, and where an exponential leaves the range.
  long double next() {
    const long double sign = engine_() % 2 == 0 ? 1 : -1;
    const long double top = std::log(limits_.max), bottom = std::log(limits_.smallest_subnormal);
    switch (engine_() % 8) {
      case 0: return sign * between(0, limits_.max);
      case 1: return sign * rounded(std::exp(bottom + 20 * fraction()), dtype_);
      case 2: return sign * rounded(1 + std::floor(5 * fraction() - 2) * limits_.eps, dtype_);
      case 3: return sign * between(top - 2, top + 2);
      case 4: return sign * between(0, top - bottom);
      case 5: return sign * between(0, 4);
      case 6: return sign * between(std::sqrt(limits_.max) / 2, std::sqrt(limits_.max) * 2);
      default: return sign * rounded(std::exp(bottom + (top - bottom) * fraction()), dtype_);
    }
  }

  /// A vector of `count` results of `draw`.
  HostArray vector(std::int64_t count, const std::function<Number()>& draw) const {
    HostArray drawn{dtype_, {count}, {}};
    for (std::int64_t i = 0; i < count; ++i) drawn.elements.push_back(rounded(draw(), dtype_));
    return drawn;
  }

 private:
  // Unlike the standard distributions, this is the same with every library.
  long double fraction() { return std::ldexp(static_cast<long double>(engine_()), -64); }

  DType dtype_;
  FloatInfo limits_;
  std::mt19937_64 engine_{1};
};

/// The first few elements of `actual` that are not `exact(a, b)` rounded, with their operands.
inline std::string misses(const Array& actual, const HostArray& a, const HostArray& b,
                          const std::function<Number(Number, Number)>& exact,
                          const Tolerance& tolerance) {
  const HostArray got = download(actual);
  std::string report;
  for (std::size_t i = 0; i < a.elements.size() && report.size() < 1000; ++i) {
    const Number wanted = rounded(exact(a.elements[i], b.elements[i]), a.dtype);
    const std::string miss =
        differences({got.dtype, {}, {got.elements.at(i)}}, {a.dtype, {}, {wanted}}, tolerance);
    if (miss.empty()) continue;
    report += miss + " for " + ::testing::PrintToString(std::pair(a.elements[i], b.elements[i]));
  }
  return report;
}

}  // namespace sinter::reference
