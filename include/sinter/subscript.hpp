// What may stand between the parentheses of `a(…)` and `a.at(…)`.
#pragma once

#include <concepts>
#include <cstdint>
#include <initializer_list>
#include <limits>
#include <memory>
#include <optional>
#include <variant>
#include <vector>

#include <sinter/shape.hpp>

#pragma GCC visibility push(default)
namespace sinter {

class Array;

namespace detail {

// A huge unsigned number must not wrap round to a valid negative index.
template <Integer T>
constexpr std::int64_t to_index(T number) {
  const auto index = static_cast<std::int64_t>(number);
  return number > 0 && index < 0 ? std::numeric_limits<std::int64_t>::max() : index;
}

}  // namespace detail

/// Short names for subscripts, meant for `using namespace sinter::indexing`.
namespace indexing {

/// The types of `_`, `newaxis` and `ellipsis`.
struct Whole {
  explicit Whole() = default;
};
struct NewAxis {
  explicit NewAxis() = default;
};
struct Ellipsis {
  explicit Ellipsis() = default;
};

/// A whole axis, or an open end of a `Slice`.
inline constexpr Whole _{};
/// A new axis of extent 1.
inline constexpr NewAxis newaxis{};
/// As many whole axes as the other subscripts leave.
inline constexpr Ellipsis ellipsis{};

/// Python's `start:stop:step`, with `_` for a part left out: `Slice{1, -1}`, `Slice{_, _, -1}`.
struct Slice {
  /// An integer, or `_`.
  struct Part : std::optional<std::int64_t> {
    constexpr Part(Whole /*open*/) {}
    template <Integer T>
    constexpr Part(T number) : optional(detail::to_index(number)) {}
  };

  constexpr Slice() = default;
  constexpr Slice(Part from, Part to, Part by = _) : start(from), stop(to), step(by) {}

  Part start = _;
  Part stop = _;
  Part step = _;
};

}  // namespace indexing

using indexing::Slice;

/// One subscript, or a run of them.
class Subscript {
 public:
  /// Indices on the host, in row-major order.
  struct List {
    std::vector<std::int64_t> indices;
    Shape shape;
  };
  using Value =
      std::variant<std::int64_t, Slice, indexing::NewAxis, indexing::Ellipsis, List,
                   std::vector<bool>, std::shared_ptr<const Array>, std::vector<Subscript>>;

  /// One position, which drops its axis. A negative one counts from the end.
  template <Integer T>
  Subscript(T index) : value_(detail::to_index(index)) {}

  /// A slice, `_`, `newaxis` or `ellipsis`.
  Subscript(const Slice& slice) : value_(slice) {}
  Subscript(indexing::Whole /*whole*/) : value_(Slice{}) {}
  Subscript(indexing::NewAxis axis) : value_(axis) {}
  Subscript(indexing::Ellipsis rest) : value_(rest) {}

  /// An array of integers, or a mask of booleans.
  Subscript(const Array& array);

  /// Integers on the host, in a container or in braces. They are checked at once.
  template <IntegerRange Range>
  Subscript(const Range& indices) : value_(list_of(indices)) {}
  template <Integer T>
  Subscript(std::initializer_list<T> indices) : value_(list_of(indices)) {}
  template <std::same_as<List> T>
  Subscript(T list) : value_(std::move(list)) {}

  /// A mask on the host.
  template <std::same_as<std::vector<bool>> T>
  Subscript(T mask) : value_(std::move(mask)) {}
  template <std::same_as<bool> T>
  Subscript(std::initializer_list<T> mask) : value_(std::vector<bool>(mask)) {}

  /// A run of subscripts, for when their number is known only at run time.
  template <std::same_as<std::vector<Subscript>> T>
  Subscript(T run) : value_(std::move(run)) {}

  /// A run of index arrays, such as `nonzero` and `diag_indices` give.
  template <std::same_as<Array> T>
  Subscript(const std::vector<T>& arrays)
      : value_(std::vector<Subscript>(arrays.begin(), arrays.end())) {}

  /// A run of no subscripts.
  static Subscript none() { return std::vector<Subscript>(); }

  /// What the subscript is.
  const Value& value() const { return value_; }

 private:
  template <class Range>
  static List list_of(const Range& indices) {
    List list;
    for (const auto index : indices) list.indices.push_back(detail::to_index(index));
    list.shape = {list.indices.size()};
    return list;
  }

  Value value_;
};

namespace detail {

// The arguments of one call, which last until the end of its statement.
using Subscripts = std::initializer_list<const Subscript*>;
inline const Subscript* address_of(const Subscript& subscript) { return &subscript; }

// One run of them all.
Subscript run_of(Subscripts subscripts);

}  // namespace detail
}  // namespace sinter
#pragma GCC visibility pop
