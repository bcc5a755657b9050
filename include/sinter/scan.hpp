// Running totals along `axis`, or over all the elements in row-major order if there is none.
#pragma once

#include <cstdint>
#include <optional>

#include <sinter/array.hpp>

namespace sinter {

/// The running sum. Booleans and small integers give 64-bit integers.
Array cumsum(const Array& a, std::optional<std::int64_t> axis = {});

/// The running product. Booleans and small integers give 64-bit integers.
Array cumprod(const Array& a, std::optional<std::int64_t> axis = {});

/// The smallest element so far, or NaN from the first NaN on.
Array cummin(const Array& a, std::optional<std::int64_t> axis = {});

/// The largest element so far, or NaN from the first NaN on.
Array cummax(const Array& a, std::optional<std::int64_t> axis = {});

}  // namespace sinter
