// What the reductions, the statistics and the layers share.
#pragma once

#include <cstdint>

#include <sinter/reduction.hpp>

#include "ops/core/precision.hpp"
#include "ops/reduce/masked_reduction.hpp"

namespace sinter::ops {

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

/// How many elements go into each result. It waits if that depends on a mask.
inline std::int64_t reduced_count(const Array& a, const Axes& axes) {
  if (const std::optional count = known_count(a, axes)) return *count;
  return element_count(a.shape(), resolve_axes(axes, a.shape().size()));
}

/// One `Reduce` node. `if_empty` is the answer over no elements, for the reductions that have one.
/// For a sum, product or extreme it must change no other answer, since it stands for what a mask
/// leaves out.
Array reduce(Combiner combiner, const Array& a, const Axes& axes, bool keepdims,
             std::optional<Scalar> if_empty = {});

/// `sum(a) / count` for inexact `a`, though the sum itself may overflow.
Array sum_divided(const Array& a, const Axes& axes, bool keepdims, const Array& count);

/// The power of two at or below the largest magnitude along `axes`, which stay. It and its inverse
/// are normal numbers, so dividing by it is exact and leaves little to overflow or underflow.
Array unit_along(const Array& a, const Axes& axes);

/// `a` times a real `factor`, which keeps the parts of a complex infinity apart.
inline Array scaled(const Array& a, const Operand& factor) {
  return on_each_part(a, [&](const Array& part) { return part * factor; });
}

/// `sqrt(sum(square(abs(widened(a)))) / count)`, free of overflow and underflow on the way.
Array root_mean_square(const Array& a, const Axes& axes, bool keepdims,
                       const std::optional<Operand>& count);

}  // namespace sinter::ops
