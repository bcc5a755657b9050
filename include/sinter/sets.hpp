// Arrays taken as sets. All but `isin` give ascending values, and evaluate and wait, since their
// shapes depend on the data. They flatten their input, unless they are given an `axis`. The values
// are then the entries along it, such as rows, which are ordered as words are.
#pragma once

#include <cstdint>

#include <sinter/array.hpp>

#pragma GCC visibility push(default)
namespace sinter {

/// The distinct elements. All the NaNs count as one, but each row that holds one is distinct.
Array unique(const Array& a);
Array unique(const Array& a, std::int64_t axis);

/// The distinct elements. Here and in the functions below, each NaN is distinct.
Array unique_values(const Array& a);
Array unique_values(const Array& a, std::int64_t axis);

/// What `unique_counts` gives.
struct UniqueCountsResult {
  Array values;
  Array counts;  ///< How often each value occurs.
};

/// The distinct elements, and how often each occurs.
UniqueCountsResult unique_counts(const Array& a);
UniqueCountsResult unique_counts(const Array& a, std::int64_t axis);

/// What `unique_inverse` gives.
struct UniqueInverseResult {
  Array values;
  Array inverse_indices;  ///< Of the input's shape: `values(inverse_indices)` is the input.
};

/// The distinct elements, and which of them each element is.
UniqueInverseResult unique_inverse(const Array& a);
UniqueInverseResult unique_inverse(const Array& a, std::int64_t axis);

/// What `unique_all` gives.
struct UniqueAllResult {
  Array values;
  Array indices;          ///< The row-major position at which each value first occurs.
  Array inverse_indices;  ///< Of the input's shape: `values(inverse_indices)` is the input.
  Array counts;           ///< How often each value occurs.
};

/// The distinct elements, with all that relates them to the input.
UniqueAllResult unique_all(const Array& a);
UniqueAllResult unique_all(const Array& a, std::int64_t axis);

/// The distinct elements that are in `a` or in `b`.
Array union1d(const Array& a, const Array& b);
/// The distinct elements that are in both.
Array intersect1d(const Array& a, const Array& b);
/// The distinct elements of `a` that are not in `b`.
Array setdiff1d(const Array& a, const Array& b);
/// The distinct elements that are in only one of the two.
Array setxor1d(const Array& a, const Array& b);

/// Options of `isin`.
struct IsinOptions {
  bool invert = false;  ///< Ask whether each element is absent.
};

/// Whether each of `elements` equals any element of `members`. NaN equals nothing.
Array isin(const Operand& elements, const Operand& members, IsinOptions options = {});

}  // namespace sinter
#pragma GCC visibility pop
