// Statistics beyond those of reduction.hpp, in the same two forms.
#pragma once

#include <optional>

#include <sinter/array.hpp>
#include <sinter/reduction.hpp>

#pragma GCC visibility push(default)
namespace sinter {

/// What `minmax` gives.
struct MinMaxResult {
  Array min;
  Array max;
};

/// `min` and `max` together.
MinMaxResult minmax(const Array& a, const Axes& axes = all_axes, ReduceOptions options = {});
template <class = void>
MinMaxResult minmax(const Array& a, ReduceOptions options) {
  return minmax(a, all_axes, options);
}

/// This would read as a reduction. For two arrays, call `minimum` and `maximum`.
MinMaxResult minmax(const Array& a, const Array& use_minimum_and_maximum_for_two_arrays) = delete;

/// The range, `max - min`. One that its integer dtype cannot hold throws when it is read.
Array ptp(const Array& a, const Axes& axes = all_axes, ReduceOptions options = {});
template <class = void>
Array ptp(const Array& a, ReduceOptions options) {
  return ptp(a, all_axes, options);
}

/// The root of the mean squared magnitude, without overflow on the way. Integers give float64.
Array rms(const Array& a, const Axes& axes = all_axes, ReduceOptions options = {});
template <class = void>
Array rms(const Array& a, ReduceOptions options) {
  return rms(a, all_axes, options);
}

/// How many elements are nonzero, as int64.
Array count_nonzero(const Array& a, const Axes& axes = all_axes, ReduceOptions options = {});
template <class = void>
Array count_nonzero(const Array& a, ReduceOptions options) {
  return count_nonzero(a, all_axes, options);
}

/// Options of `average`.
struct AverageOptions {
  /// Of the array's shape, or of its extents along the reduced axes as they are listed.
  std::optional<Array> weights = {};
  bool keepdims = false;  ///< Leave each reduced axis in place, with extent 1.
};

/// The weighted mean. Weights that sum to zero throw when the result is read.
Array average(const Array& a, const Axes& axes = all_axes, const AverageOptions& options = {});
template <class = void>
Array average(const Array& a, const AverageOptions& options) {
  return average(a, all_axes, options);
}

/// Options of `cov`. Weights have one element for each observation.
struct CovarianceOptions {
  bool rowvar = true;                  ///< Each row is a variable, rather than each column.
  DegreesOfFreedom ddof = 1;           ///< The divisor is the count less this.
  std::optional<Array> fweights = {};  ///< How many times each observation was made.
  std::optional<Array> aweights = {};  ///< How much each observation matters.
  std::optional<DType> dtype = {};     ///< Of the result; by default float64 or complex128.
};

/// The covariance of each pair of variables in a matrix. One variable gives a 0-d array.
Array cov(const Array& a, const CovarianceOptions& options = {});
/// The same for the variables of `a` followed by those of `b`.
Array cov(const Array& a, const Array& b, const CovarianceOptions& options = {});

/// Options of `corrcoef`.
struct CorrelationOptions {
  bool rowvar = true;               ///< Each row is a variable, rather than each column.
  std::optional<DType> dtype = {};  ///< Of the result; by default float64 or complex128.
};

/// Pearson's correlation of each pair of variables in a matrix. One variable gives a 0-d array.
Array corrcoef(const Array& a, CorrelationOptions options = {});
/// The same for the variables of `a` followed by those of `b`.
Array corrcoef(const Array& a, const Array& b, CorrelationOptions options = {});

}  // namespace sinter
#pragma GCC visibility pop
