// Statistics of rank, in the two forms of reduction.hpp. Where there are no elements, the answer
// is NaN. So it is where there is a NaN, but the `nan` forms pass over those.
#pragma once

#include <cstdint>
#include <initializer_list>
#include <iterator>
#include <utility>
#include <vector>

#include <sinter/array.hpp>
#include <sinter/reduction.hpp>

#pragma GCC visibility push(default)
namespace sinter {

/// The middle element, or the mean of the middle two. Integers give float64.
Array median(const Array& a, const Axes& axes = all_axes, ReduceOptions options = {});
template <class = void>
Array median(const Array& a, ReduceOptions options) {
  return median(a, all_axes, options);
}

/// The median of the numbers.
Array nanmedian(const Array& a, const Axes& axes = all_axes, ReduceOptions options = {});
template <class = void>
Array nanmedian(const Array& a, ReduceOptions options) {
  return nanmedian(a, all_axes, options);
}

/// The quantiles or percentiles that are asked for. Their shape leads that of the result.
class Levels {
 public:
  /// One level.
  template <RealNumber T>
  Levels(T level) : values_{detail::to_double(level)} {}
  /// A list of levels: `{0.25, 0.75}`.
  Levels(std::initializer_list<double> levels) : shape_{levels.size()}, values_(levels) {}
  /// A container of levels.
  template <class Range>
    requires RealNumber<std::iter_value_t<decltype(std::begin(std::declval<const Range&>()))>>
  Levels(const Range& levels) : shape_{std::size(levels)} {
    for (const auto level : levels) values_.push_back(detail::to_double(level));
  }
  /// The elements of a real array, which it evaluates and waits for.
  Levels(const Array& levels);

  /// `()` for one level.
  const Shape& shape() const { return shape_; }
  /// The levels in row-major order.
  const std::vector<double>& values() const { return values_; }

 private:
  Shape shape_;
  std::vector<double> values_;
};

/// What a quantile is when it falls between two elements.
enum class QuantileMethod : std::uint8_t {
  linear,    ///< Interpolated between them. Integers give float64.
  lower,     ///< The smaller.
  higher,    ///< The larger.
  nearest,   ///< The nearer; at a tie, the one of even rank.
  midpoint,  ///< Their mean. Integers give float64.
};

/// Options of `quantile` and `percentile`.
struct QuantileOptions {
  bool keepdims = false;  ///< Leave each reduced axis in place, with extent 1.
  QuantileMethod method = QuantileMethod::linear;
};

/// The value below which the fraction `q` of the elements lie, for `q` from 0 to 1.
Array quantile(const Array& a, const Levels& q, const Axes& axes = all_axes,
               QuantileOptions options = {});
template <class = void>
Array quantile(const Array& a, const Levels& q, QuantileOptions options) {
  return quantile(a, q, all_axes, options);
}

/// The quantile of the numbers.
Array nanquantile(const Array& a, const Levels& q, const Axes& axes = all_axes,
                  QuantileOptions options = {});
template <class = void>
Array nanquantile(const Array& a, const Levels& q, QuantileOptions options) {
  return nanquantile(a, q, all_axes, options);
}

/// `quantile` with `q` from 0 to 100.
Array percentile(const Array& a, const Levels& q, const Axes& axes = all_axes,
                 QuantileOptions options = {});
template <class = void>
Array percentile(const Array& a, const Levels& q, QuantileOptions options) {
  return percentile(a, q, all_axes, options);
}

/// The percentile of the numbers.
Array nanpercentile(const Array& a, const Levels& q, const Axes& axes = all_axes,
                    QuantileOptions options = {});
template <class = void>
Array nanpercentile(const Array& a, const Levels& q, QuantileOptions options) {
  return nanpercentile(a, q, all_axes, options);
}

}  // namespace sinter
#pragma GCC visibility pop
