// Reductions over any axes. Each has a second form, `sum(a, {.keepdims = true})`, for all axes with
// options. That form is a template only so that `sum(a, {0})` prefers to mean axis 0.
#pragma once

#include <optional>

#include <sinter/array.hpp>

#pragma GCC visibility push(default)
namespace sinter {

/// Options of a reduction.
struct ReduceOptions {
  bool keepdims = false;  ///< Leave each reduced axis in place, with extent 1.
  /// Convert the elements to this first. Sums, products and means keep it.
  std::optional<DType> dtype = {};
};

/// A `double` that braces also take from an integer variable, where they would refuse to narrow.
class DegreesOfFreedom {
 public:
  template <RealNumber T>
  constexpr DegreesOfFreedom(T count) : count_(static_cast<double>(count)) {}

  /// The number.
  constexpr operator double() const { return count_; }

 private:
  double count_;
};

/// Options of `var` and `stddev`.
struct VarianceOptions {
  bool keepdims = false;      ///< Leave each reduced axis in place, with extent 1.
  DegreesOfFreedom ddof = 0;  ///< The divisor is the count less this, which need not be whole.
};

/// The sum. Booleans and small integers give 64-bit integers.
Array sum(const Array& a, const Axes& axes = all_axes, ReduceOptions options = {});
template <class = void>
Array sum(const Array& a, ReduceOptions options) {
  return sum(a, all_axes, options);
}

/// The product. Booleans and small integers give 64-bit integers.
Array prod(const Array& a, const Axes& axes = all_axes, ReduceOptions options = {});
template <class = void>
Array prod(const Array& a, ReduceOptions options) {
  return prod(a, all_axes, options);
}

/// The smallest element, or NaN if there is one.
Array min(const Array& a, const Axes& axes = all_axes, ReduceOptions options = {});
template <class = void>
Array min(const Array& a, ReduceOptions options) {
  return min(a, all_axes, options);
}

/// The largest element, or NaN if there is one.
Array max(const Array& a, const Axes& axes = all_axes, ReduceOptions options = {});
template <class = void>
Array max(const Array& a, ReduceOptions options) {
  return max(a, all_axes, options);
}

/// Where the first smallest element or NaN is, counted row-major over `axes`.
Array argmin(const Array& a, const Axes& axes = all_axes, ReduceOptions options = {});
template <class = void>
Array argmin(const Array& a, ReduceOptions options) {
  return argmin(a, all_axes, options);
}

/// Where the first largest element or NaN is, counted row-major over `axes`.
Array argmax(const Array& a, const Axes& axes = all_axes, ReduceOptions options = {});
template <class = void>
Array argmax(const Array& a, ReduceOptions options) {
  return argmax(a, all_axes, options);
}

/// Whether any element is nonzero.
Array any(const Array& a, const Axes& axes = all_axes, ReduceOptions options = {});
template <class = void>
Array any(const Array& a, ReduceOptions options) {
  return any(a, all_axes, options);
}

/// Whether every element is nonzero.
Array all(const Array& a, const Axes& axes = all_axes, ReduceOptions options = {});
template <class = void>
Array all(const Array& a, ReduceOptions options) {
  return all(a, all_axes, options);
}

/// The arithmetic mean. Integers give float64.
Array mean(const Array& a, const Axes& axes = all_axes, ReduceOptions options = {});
template <class = void>
Array mean(const Array& a, ReduceOptions options) {
  return mean(a, all_axes, options);
}

/// The variance, computed stably in one pass.
Array var(const Array& a, const Axes& axes = all_axes, VarianceOptions options = {});
template <class = void>
Array var(const Array& a, VarianceOptions options) {
  return var(a, all_axes, options);
}

/// The standard deviation: NumPy's `std`.
Array stddev(const Array& a, const Axes& axes = all_axes, VarianceOptions options = {});
template <class = void>
Array stddev(const Array& a, VarianceOptions options) {
  return stddev(a, all_axes, options);
}

/// These would read as reductions. For the extreme of two arrays, call `minimum` or `maximum`.
Array min(const Array& a, const Array& use_minimum_for_two_arrays) = delete;
Array max(const Array& a, const Array& use_maximum_for_two_arrays) = delete;

}  // namespace sinter
#pragma GCC visibility pop
