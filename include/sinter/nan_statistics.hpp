// Reductions and scans that pass over NaN, in the forms of their namesakes. Where there is nothing
// but NaN the answer is NaN, unless stated.
#pragma once

#include <cstdint>
#include <optional>

#include <sinter/array.hpp>
#include <sinter/reduction.hpp>
#include <sinter/statistics.hpp>

#pragma GCC visibility push(default)
namespace sinter {

/// The sum, with NaN as 0.
Array nansum(const Array& a, const Axes& axes = all_axes, ReduceOptions options = {});
template <class = void>
Array nansum(const Array& a, ReduceOptions options) {
  return nansum(a, all_axes, options);
}

/// The product, with NaN as 1.
Array nanprod(const Array& a, const Axes& axes = all_axes, ReduceOptions options = {});
template <class = void>
Array nanprod(const Array& a, ReduceOptions options) {
  return nanprod(a, all_axes, options);
}

/// The smallest number.
Array nanmin(const Array& a, const Axes& axes = all_axes, ReduceOptions options = {});
template <class = void>
Array nanmin(const Array& a, ReduceOptions options) {
  return nanmin(a, all_axes, options);
}

/// The largest number.
Array nanmax(const Array& a, const Axes& axes = all_axes, ReduceOptions options = {});
template <class = void>
Array nanmax(const Array& a, ReduceOptions options) {
  return nanmax(a, all_axes, options);
}

/// `nanmin` and `nanmax` together.
MinMaxResult nanminmax(const Array& a, const Axes& axes = all_axes, ReduceOptions options = {});
template <class = void>
MinMaxResult nanminmax(const Array& a, ReduceOptions options) {
  return nanminmax(a, all_axes, options);
}

/// `nanmax - nanmin`.
Array nanptp(const Array& a, const Axes& axes = all_axes, ReduceOptions options = {});
template <class = void>
Array nanptp(const Array& a, ReduceOptions options) {
  return nanptp(a, all_axes, options);
}

/// Where the first smallest number is, counted row-major over `axes`. If a line is all NaN, reading
/// the result throws.
Array nanargmin(const Array& a, const Axes& axes = all_axes, ReduceOptions options = {});
template <class = void>
Array nanargmin(const Array& a, ReduceOptions options) {
  return nanargmin(a, all_axes, options);
}

/// Where the first largest number is, counted row-major over `axes`. If a line is all NaN, reading
/// the result throws.
Array nanargmax(const Array& a, const Axes& axes = all_axes, ReduceOptions options = {});
template <class = void>
Array nanargmax(const Array& a, ReduceOptions options) {
  return nanargmax(a, all_axes, options);
}

/// The mean of the numbers.
Array nanmean(const Array& a, const Axes& axes = all_axes, ReduceOptions options = {});
template <class = void>
Array nanmean(const Array& a, ReduceOptions options) {
  return nanmean(a, all_axes, options);
}

/// The variance of the numbers; NaN unless there are more than `ddof`.
Array nanvar(const Array& a, const Axes& axes = all_axes, VarianceOptions options = {});
template <class = void>
Array nanvar(const Array& a, VarianceOptions options) {
  return nanvar(a, all_axes, options);
}

/// The root of `nanvar`: NumPy's `nanstd`.
Array nanstddev(const Array& a, const Axes& axes = all_axes, VarianceOptions options = {});
template <class = void>
Array nanstddev(const Array& a, VarianceOptions options) {
  return nanstddev(a, all_axes, options);
}

/// The root mean square of the numbers.
Array nanrms(const Array& a, const Axes& axes = all_axes, ReduceOptions options = {});
template <class = void>
Array nanrms(const Array& a, ReduceOptions options) {
  return nanrms(a, all_axes, options);
}

/// The running sum, with NaN as 0.
Array nancumsum(const Array& a, std::optional<std::int64_t> axis = {});

/// The running product, with NaN as 1.
Array nancumprod(const Array& a, std::optional<std::int64_t> axis = {});

/// The smallest number so far: NumPy's `fmin.accumulate`.
Array nancummin(const Array& a, std::optional<std::int64_t> axis = {});

/// The largest number so far: NumPy's `fmax.accumulate`.
Array nancummax(const Array& a, std::optional<std::int64_t> axis = {});

}  // namespace sinter
#pragma GCC visibility pop
