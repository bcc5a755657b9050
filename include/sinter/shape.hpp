#pragma once

#include <array>
#include <concepts>
#include <cstddef>
#include <cstdint>
#include <iosfwd>
#include <iterator>
#include <string>

#pragma GCC visibility push(default)
namespace sinter {

/// The most axes that an array can have.
inline constexpr int max_ndim = 12;

/// Any integer type but `bool`.
template <class T>
concept Integer = std::integral<T> && !std::same_as<T, bool>;

/// A container of integers, such as `std::vector<int>`.
template <class T>
concept IntegerRange = Integer<std::iter_value_t<decltype(std::begin(std::declval<const T&>()))>>;

/// The extent of each axis of an array. `Shape{}` is 0-d.
class Shape {
 public:
  using value_type = std::int64_t;
  using const_iterator = const std::int64_t*;
  using iterator = const_iterator;

  Shape() = default;

  /// From extents of any integer types: `Shape{2, 3}`.
  template <Integer... Extents>
  Shape(Extents... extents) {
    (push_back(static_cast<std::int64_t>(extents)), ...);
  }

  /// From a container of extents.
  template <IntegerRange Range>
  Shape(const Range& extents) {
    for (const auto extent : extents) push_back(static_cast<std::int64_t>(extent));
  }

  /// The number of axes.
  std::size_t size() const { return size_; }
  /// Whether the shape is 0-d.
  bool empty() const { return size_ == 0; }
  /// The extent of `axis`, which must be below `size()`.
  std::int64_t operator[](std::size_t axis) const { return extents_[axis]; }
  std::int64_t& operator[](std::size_t axis) { return extents_[axis]; }
  /// The extents, outermost first.
  const_iterator begin() const { return extents_.data(); }
  const_iterator end() const { return extents_.data() + size_; }

  /// Adds an innermost axis. Throws `LimitError` past `max_ndim`.
  void push_back(std::int64_t extent);

  friend bool operator==(const Shape& a, const Shape& b) {
    bool same = a.size_ == b.size_;
    for (std::size_t axis = 0; same && axis < a.size_; ++axis) same = a[axis] == b[axis];
    return same;
  }

 private:
  std::size_t size_ = 0;
  std::array<std::int64_t, max_ndim> extents_{};
};

/// The shape as NumPy writes it: `(2, 3)`, `(3,)` or `()`.
std::string to_string(const Shape& shape);

/// Writes `to_string(shape)`.
std::ostream& operator<<(std::ostream& out, const Shape& shape);

/// The type of `all_axes`.
struct AllAxes {
  explicit AllAxes() = default;
};

/// Every axis of an array: NumPy's `axis=None`.
inline constexpr AllAxes all_axes{};

/// A list of axes. Negative ones count from the end.
class Axes {
 public:
  /// No axes: NumPy's `axis=()`.
  Axes() = default;

  /// Every axis.
  Axes(AllAxes /*all*/) : all_(true) {}

  /// From one or more integers: `1` or `{0, 2}`.
  // An initializer_list constructor would let g++ 12 read `{.ddof = 1}` as axis 1.
  template <Integer... Ints>
  Axes(Ints... axes) : axes_(axes...) {}

  /// From a container of integers.
  template <IntegerRange Range>
  Axes(const Range& axes) : axes_(axes) {}

  /// Whether this is `all_axes`.
  bool is_all() const { return all_; }
  /// The axes as listed; none for `all_axes`.
  const std::int64_t* begin() const { return axes_.begin(); }
  const std::int64_t* end() const { return axes_.end(); }

 private:
  Shape axes_;
  bool all_ = false;
};

}  // namespace sinter
#pragma GCC visibility pop
