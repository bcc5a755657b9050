// What the statistics and layers that centre their elements share.
#pragma once

#include <cmath>

#include "ops/reduce/reduction.hpp"

namespace sinter::ops {

/// `ddof`, if it is finite.
inline double checked_ddof(double ddof) {
  if (!std::isfinite(ddof)) fail<ValueError>("ddof is {}, but must be finite", ddof);
  return ddof;
}

/// `widened(a)`, less any offset along `axes` that would cost 64-bit integers their last digits.
Array widened_without_offset(const Array& a, const Axes& axes);

struct Standardised {
  Array mean, inv_std, values;
};

/// `(x - mean) / sqrt(var + eps)` for float32 or float64. The statistics keep their axes.
Standardised standardise(const Array& x, const Axes& axes, double eps);

}  // namespace sinter::ops
