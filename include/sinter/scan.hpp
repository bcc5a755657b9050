// Running totals along `axis`, or over all the elements in row-major order if there is none.
#pragma once

#include <cstdint>
#include <optional>

#include <sinter/array.hpp>

#pragma GCC visibility push(default)
namespace sinter {

/// The running sum. Booleans and small integers give 64-bit integers.
Array cumsum(const Array& a, std::optional<std::int64_t> axis = {});

/// The running product. Booleans and small integers give 64-bit integers.
Array cumprod(const Array& a, std::optional<std::int64_t> axis = {});

/// The smallest element so far, or NaN from the first NaN on.
Array cummin(const Array& a, std::optional<std::int64_t> axis = {});

/// The largest element so far, or NaN from the first NaN on.
Array cummax(const Array& a, std::optional<std::int64_t> axis = {});

/// Options of `cumulative_sum` and `cumulative_prod`.
struct CumulativeOptions {
  bool include_initial = false;     ///< Begin with the total of no elements, 0 or 1.
  std::optional<DType> dtype = {};  ///< Convert the elements to this first, and keep it.
};

/// The array API standard's running sum. An array of several axes needs `axis`.
Array cumulative_sum(const Array& a, std::optional<std::int64_t> axis = {},
                     CumulativeOptions options = {});
template <class = void>
Array cumulative_sum(const Array& a, CumulativeOptions options) {
  return cumulative_sum(a, std::nullopt, options);
}

/// The array API standard's running product. An array of several axes needs `axis`.
Array cumulative_prod(const Array& a, std::optional<std::int64_t> axis = {},
                      CumulativeOptions options = {});
template <class = void>
Array cumulative_prod(const Array& a, CumulativeOptions options) {
  return cumulative_prod(a, std::nullopt, options);
}

/// The first-order recurrence `y[i] = a[i] * y[i - 1] + b[i]` along `axis`, from `y[-1] = 0`. The
/// operands broadcast. Integers wrap, and booleans combine with *and* and *or*.
Array linear_scan(const Array& a, const Array& b, std::int64_t axis = -1);

}  // namespace sinter
#pragma GCC visibility pop
