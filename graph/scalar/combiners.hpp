// The running state of each reduction. `none()` has seen nothing, `take` sees one more element,
// and `merge` takes in another state, so that any split of the elements gives the same answer but
// for rounding.
#pragma once

#include "graph/scalar/complex.hpp"

namespace sinter::scalar {

template <class T>
struct Sum {
  T value;
  static SINTER_FN Sum none() { return {cast<T>(0)}; }
  SINTER_FN void take(T x) { value = add(value, x); }
  SINTER_FN void merge(Sum other) { take(other.value); }
  SINTER_FN T result() const { return value; }
};

// Starts from −0, which adds nothing even to −0, so that a scan's first element is itself.
template <class T>
struct RunningSum {
  T value;
  static SINTER_FN RunningSum none() { return {negate(cast<T>(0))}; }
  SINTER_FN void take(T x) { value = add(value, x); }
  SINTER_FN void merge(RunningSum other) { take(other.value); }
  SINTER_FN T result() const { return value; }
};

template <class T>
struct Prod {
  T value;
  static SINTER_FN Prod none() { return {cast<T>(1)}; }
  SINTER_FN void take(T x) { value = multiply(value, x); }
  SINTER_FN void merge(Prod other) { take(other.value); }
  SINTER_FN T result() const { return value; }
};

// Passes over factors of 1, since multiplying a complex infinity by 1 gives NaN.
template <class T>
struct RunningProd {
  T value;
  static SINTER_FN RunningProd none() { return {cast<T>(1)}; }
  SINTER_FN void take(T x) {
    if constexpr (is_complex<T>) {
      value = equal(value, none().value) ? x : equal(x, none().value) ? value : multiply(value, x);
    } else {
      value = multiply(value, x);
    }
  }
  SINTER_FN void merge(RunningProd other) { take(other.value); }
  SINTER_FN T result() const { return value; }
};

template <class T>
struct Min {
  T value;
  static SINTER_FN Min none() { return {highest<T>()}; }
  SINTER_FN void take(T x) { value = minimum(value, x); }
  SINTER_FN void merge(Min other) { take(other.value); }
  SINTER_FN T result() const { return value; }
};

template <class T>
struct Max {
  T value;
  static SINTER_FN Max none() { return {lowest<T>()}; }
  SINTER_FN void take(T x) { value = maximum(value, x); }
  SINTER_FN void merge(Max other) { take(other.value); }
  SINTER_FN T result() const { return value; }
};

// NaN beats every number, and between equals the earlier position wins.
template <class T, bool largest>
struct ArgExtreme {
  T value;
  i64 position;
  static SINTER_FN ArgExtreme none() {
    return {largest ? lowest<T>() : highest<T>(), highest<i64>()};
  }
  SINTER_FN void take(T x, i64 at) {
    const bool ahead = isnan(x) ? !isnan(value) : largest ? less(value, x) : less(x, value);
    const bool level = isnan(x) || equal(x, value);
    if (ahead || (level && at < position)) *this = {x, at};
  }
  SINTER_FN void merge(ArgExtreme other) { take(other.value, other.position); }
  SINTER_FN i64 result() const { return position; }
};
template <class T>
using ArgMin = ArgExtreme<T, false>;
template <class T>
using ArgMax = ArgExtreme<T, true>;

// A mean that is an ulp off is corrected by the next element, so the GPU's quick reciprocal will
// do.
template <class T>
SINTER_FN T share_of_one(T count) {
#ifdef __CUDA_ARCH__
  if constexpr (is_same<T, f32>) return __fdividef(1, count);
#endif
  return 1 / count;
}

// The sum of squared deviations from the mean, by Welford's update and Chan's merge. Elements are
// measured from the first one seen, so that a large common offset costs no precision.
template <class T>
struct Spread {
  T count, origin, mean, squares;
  static SINTER_FN Spread none() { return {0, 0, 0, 0}; }
  SINTER_FN void take(T x) {
    if (count == 0) origin = x;
    count += 1;
    const T step = (x - origin) - mean;
    mean += step * share_of_one(count);
    squares += step * ((x - origin) - mean);
  }
  SINTER_FN void merge(Spread other) {
    if (count == 0) {
      *this = other;
    } else if (other.count != 0) {
      const T step = (other.origin - origin) + (other.mean - mean);
      const T share = other.count / (count + other.count);
      squares += other.squares + step * step * (count * share);
      mean += step * share;
      count += other.count;
    }
  }
  SINTER_FN T result() const { return squares; }
};

}  // namespace sinter::scalar
