// Each NaN gives way to an element that cannot change the answer.
#include <sinter/nan_statistics.hpp>
#include <sinter/scan.hpp>

#include "ops/core/require.hpp"
#include "ops/reduce/reduction.hpp"

namespace sinter {
namespace {

using graph::ApiScope;
using graph::is_inexact;
using ops::converted_with_nan;
using ops::not_a_number;

// One end of the order.
struct Extreme {
  Array (*running)(const Array&, std::optional<std::int64_t>);
  Array (*value)(const Array&, const Axes&, ReduceOptions);
  Array (*position)(const Array&, const Axes&, ReduceOptions);
  double far_end;

  Scalar neutral(const Array& a) const {
    return graph::is_complex(a.dtype()) ? Scalar(std::complex(far_end, far_end)) : far_end;
  }
};
constexpr Extreme smallest{cummin, min, argmin, ops::infinity};
constexpr Extreme largest{cummax, max, argmax, -ops::infinity};

Array nan_as(const Scalar& neutral, const Array& a) {
  return is_inexact(a.dtype()) ? where(isnan(a), neutral, a) : a;
}

// In the dtype that the statistics of `a` are computed in.
Array count_numbers(const Array& a, const Axes& axes, bool keepdims) {
  return count_nonzero(!isnan(a), axes, {.keepdims = keepdims})
      .astype(graph::compute_dtype(graph::real_dtype(a.dtype())));
}

Array extreme_value(const Extreme& extreme, const Array& a, const Axes& axes,
                    ReduceOptions options) {
  const Array x = converted_with_nan(a, options);
  Array value = extreme.value(nan_as(extreme.neutral(x), x), axes, options);
  if (!is_inexact(x.dtype())) return value;
  return where(all(isnan(x), axes, {.keepdims = options.keepdims}), not_a_number, value);
}

Array extreme_position(const Extreme& extreme, const Array& a, const Axes& axes,
                       ReduceOptions options) {
  const Array x = converted_with_nan(a, options);
  const Array numbers = nan_as(extreme.neutral(x), x);
  Array position = extreme.position(numbers, axes, options);
  if (!is_inexact(x.dtype())) return position;
  // If every number ties with the stand-ins for NaN, the first of them is the answer.
  const ReduceOptions shaped{.keepdims = options.keepdims};
  const Array first = argmin(isnan(x), axes, shaped);
  return ops::require(!all(isnan(x), axes, shaped),
                      "a line holds nothing but NaN, so it has no extreme",
                      where(all(numbers == extreme.neutral(x), axes, shaped), first, position));
}

Array running_extreme(const Extreme& extreme, const Array& a, std::optional<std::int64_t> axis) {
  const Array running = extreme.running(nan_as(extreme.neutral(a), a), axis);
  return is_inexact(a.dtype()) ? where(cummin(isnan(a), axis), not_a_number, running) : running;
}

}  // namespace

Array nansum(const Array& a, const Axes& axes, ReduceOptions options) {
  const ApiScope scope("nansum");
  return sum(nan_as(0, a), axes, options);
}

Array nanprod(const Array& a, const Axes& axes, ReduceOptions options) {
  const ApiScope scope("nanprod");
  return prod(nan_as(1, a), axes, options);
}

Array nanmin(const Array& a, const Axes& axes, ReduceOptions options) {
  const ApiScope scope("nanmin");
  return extreme_value(smallest, a, axes, options);
}

Array nanmax(const Array& a, const Axes& axes, ReduceOptions options) {
  const ApiScope scope("nanmax");
  return extreme_value(largest, a, axes, options);
}

MinMaxResult nanminmax(const Array& a, const Axes& axes, ReduceOptions options) {
  const ApiScope scope("nanminmax");
  return {nanmin(a, axes, options), nanmax(a, axes, options)};
}

Array nanptp(const Array& a, const Axes& axes, ReduceOptions options) {
  const ApiScope scope("nanptp");
  if (!is_inexact(converted_with_nan(a, options).dtype())) return ptp(a, axes, options);
  return nanmax(a, axes, options) - nanmin(a, axes, options);
}

Array nanargmin(const Array& a, const Axes& axes, ReduceOptions options) {
  const ApiScope scope("nanargmin");
  return extreme_position(smallest, a, axes, options);
}

Array nanargmax(const Array& a, const Axes& axes, ReduceOptions options) {
  const ApiScope scope("nanargmax");
  return extreme_position(largest, a, axes, options);
}

Array nanmean(const Array& a, const Axes& axes, ReduceOptions options) {
  const ApiScope scope("nanmean");
  const Array x = converted_with_nan(a, options);
  if (!is_inexact(x.dtype())) return mean(x, axes, options);
  const Array count = count_numbers(x, axes, options.keepdims);
  return ops::sum_divided(nan_as(0, ops::widened(x)), axes, options.keepdims, count)
      .astype(x.dtype());
}

Array nanrms(const Array& a, const Axes& axes, ReduceOptions options) {
  const ApiScope scope("nanrms");
  const Array x = converted_with_nan(a, options);
  if (!is_inexact(x.dtype())) return rms(x, axes, options);
  const Array count = count_numbers(x, axes, options.keepdims);
  return ops::root_mean_square(nan_as(0, x), axes, options.keepdims, count)
      .astype(graph::real_dtype(x.dtype()));
}

Array nancumsum(const Array& a, std::optional<std::int64_t> axis) {
  const ApiScope scope("nancumsum");
  return cumsum(nan_as(0, a), axis);
}

Array nancumprod(const Array& a, std::optional<std::int64_t> axis) {
  const ApiScope scope("nancumprod");
  return cumprod(nan_as(1, a), axis);
}

Array nancummin(const Array& a, std::optional<std::int64_t> axis) {
  const ApiScope scope("nancummin");
  return running_extreme(smallest, a, axis);
}

Array nancummax(const Array& a, std::optional<std::int64_t> axis) {
  const ApiScope scope("nancummax");
  return running_extreme(largest, a, axis);
}

}  // namespace sinter
