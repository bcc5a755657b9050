// What the reductions, the statistics and the layers share.
#pragma once

#include <cstdint>

#include <sinter/reduction.hpp>

#include "graph/ops/precision.hpp"

namespace sinter::graph {

/// The elements that a reduction with these options sees.
inline Array converted(const Array& a, const ReduceOptions& options) {
  return a.astype(options.dtype.value_or(a.dtype()));
}

/// The same, if NaN can still be told afterwards.
inline Array converted_with_nan(const Array& a, const ReduceOptions& options) {
  Array x = converted(a, options);
  if (is_inexact(a.dtype()) && !is_inexact(x.dtype())) {
    fail<DTypeError>("{} cannot hold the NaN of {}; ask for a floating-point dtype", x.dtype(),
                     a.dtype());
  }
  return x;
}

/// How many elements go into each result.
inline std::int64_t reduced_count(const Array& a, const Axes& axes) {
  return element_count(a.shape(), resolve_axes(axes, a.shape().size()));
}

/// The sum of `abs(a)` squared, for inexact `a`.
Array sum_of_squares(const Array& a, const Axes& axes, bool keepdims);

/// `sqrt(sum_of_squares(widened(a)) / count)`, free of overflow and underflow on the way.
Array root_mean_square(const Array& a, const Axes& axes, bool keepdims, const Operand& count);

}  // namespace sinter::graph
