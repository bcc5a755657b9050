// What the functions that count share.
#pragma once

#include <sinter/statistics.hpp>

namespace sinter::ops {

/// The sum of the `amounts` for each of `bins`, given a vector of int64 `indices` below that.
/// Floats give double precision.
Array tally(const Array& indices, std::int64_t bins, const Array& amounts);

/// How often each occurs.
Array tally(const Array& indices, std::int64_t bins);

/// Evaluates an array, and its least and greatest elements.
MinMaxResult evaluated_ends(const Array& a);

}  // namespace sinter::ops
