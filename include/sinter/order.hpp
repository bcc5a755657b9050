// Sorting and searching. Every sort is stable, takes -0 as equal to 0, and puts NaN last whichever
// way it runs. Complex numbers go by their real parts, and then by their imaginary parts.
#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include <sinter/array.hpp>
#include <sinter/cutting.hpp>

#pragma GCC visibility push(default)
namespace sinter {

/// Options of `sort` and `argsort`.
struct SortOptions {
  bool descending = false;  ///< Largest first. Equal elements still keep their order.
};

/// Each line along one `axis` in order; for `all_axes`, all the elements as one line.
Array sort(const Array& a, const Axes& axis = -1, SortOptions options = {});
template <class = void>
Array sort(const Array& a, SortOptions options) {
  return sort(a, -1, options);
}

/// The position in its line that each element of `sort` came from, as int64.
Array argsort(const Array& a, const Axes& axis = -1, SortOptions options = {});
template <class = void>
Array argsort(const Array& a, SortOptions options) {
  return argsort(a, -1, options);
}

/// The `argsort` by the last of `keys`, with ties settled by the key before it, and so on.
Array lexsort(const std::vector<Array>& keys, std::int64_t axis = -1);
/// The same for the keys along the first axis of an array.
template <std::same_as<Array> T>
Array lexsort(const T& keys, std::int64_t axis = -1) {
  return lexsort(unstack(keys), axis);
}

/// Options of `topk`.
struct TopkOptions {
  bool smallest = false;  ///< The smallest elements, ascending, rather than the largest.
};

/// What `topk` gives.
struct TopkResult {
  Array values;
  Array indices;  ///< Their positions in their lines, as int64.
};

/// The first `k` elements of a descending `sort`, found without sorting the rest.
TopkResult topk(const Array& a, std::int64_t k, const Axes& axis = -1, TopkOptions options = {});
template <class = void>
TopkResult topk(const Array& a, std::int64_t k, TopkOptions options) {
  return topk(a, k, -1, options);
}

/// An end of a run of equal elements.
enum class Side : std::uint8_t { left, right };

/// Options of `searchsorted`.
struct SearchOptions {
  Side side = Side::left;            ///< Where a value goes among its equals.
  std::optional<Array> sorter = {};  ///< The `argsort` of an array that is not in order itself.
};

/// Where each of `values` would be inserted to keep the vector `sorted` ascending, as int64.
Array searchsorted(const Array& sorted, const Operand& values, const SearchOptions& options = {});

/// Options of `digitize`.
struct DigitizeOptions {
  bool right = false;  ///< A bin holds its higher edge, rather than its lower one.
};

/// The bin of each element between `edges`, which ascend or descend. Bin 0 lies before the first.
Array digitize(const Operand& x, const Array& edges, DigitizeOptions options = {});

}  // namespace sinter
#pragma GCC visibility pop
