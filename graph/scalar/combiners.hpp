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

// A running sum of float64 that goes on beyond the end of the range, and so can come back from
// there.
struct UnboundedSum {
  f64 value, shrunk;
  static SINTER_FN UnboundedSum none() { return {-0.0, -0.0}; }
  SINTER_FN void take(f64 x) { merge({x, x * 0x1p-64}); }
  SINTER_FN void merge(UnboundedSum other) { *this = {value + other.value, shrunk + other.shrunk}; }
  SINTER_FN f64 result() const { return isfinite(value) ? value : shrunk * 0x1p64; }
};

// Of integers, which wrap alike in any order.
template <class T>
struct Prod {
  T value;
  static SINTER_FN Prod none() { return {1}; }
  SINTER_FN void take(T x) { value = multiply(value, x); }
  SINTER_FN void merge(Prod other) { take(other.value); }
  SINTER_FN T result() const { return value; }
};

// The layout of a float, or of the parts of a complex number.
template <class T>
struct Binary {
  using Real = f64;
  using Exponent = i64;
  static constexpr int fraction_bits = 52, bias = 1023;
};
template <>
struct Binary<f32> {
  using Real = f32;
  using Exponent = i32;
  static constexpr int fraction_bits = 23, bias = 127;
};
template <class T>
struct Binary<Complex<T>> : Binary<T> {};
template <class T>
using Exponent = typename Binary<T>::Exponent;

// The exponent of `x`, held to where both that power of two and its inverse are normal.
template <class T>
SINTER_FN Exponent<T> binade(T x) {
  if constexpr (is_complex<T>) {
    return maximum(binade(x.re), binade(x.im));
  } else {
    constexpr Exponent<T> bias = Binary<T>::bias;
    const auto biased = bit_cast<Exponent<T>>(fabs(x)) >> Binary<T>::fraction_bits;
    return minimum(maximum(biased - bias, 1 - bias), bias - 1);
  }
}

// Below the normal range it is 0.
template <class T>
SINTER_FN T two_to_the(Exponent<T> power) {
  return bit_cast<T>(maximum<Exponent<T>>(power + Binary<T>::bias, 0) << Binary<T>::fraction_bits);
}

template <class T>
SINTER_FN T times_two_to_the(T x, Exponent<T> power) {
  const auto factor = two_to_the<typename Binary<T>::Real>(power);
  if constexpr (is_complex<T>) {
    return {x.re * factor, x.im * factor};
  } else {
    return x * factor;
  }
}

// A product of floats with its exponent kept apart, so that it overflows or underflows only in
// `result`. Each merge may add a bit or two to what the mantissa of `other` has above 1.
template <class T>
struct ScaledProd {
  T value;
  Exponent<T> exponent = 0;
  static SINTER_FN ScaledProd none() { return {cast<T>(1)}; }
  SINTER_FN ScaledProd normalised() const {
    return {times_two_to_the(value, -binade(value)), exponent + binade(value)};
  }
  SINTER_FN void take(T x) { merge(ScaledProd{x}.normalised()); }
  SINTER_FN void merge(ScaledProd other) {
    *this = normalised();
    exponent += other.exponent;
    // Multiplying a complex infinity by 1 would give NaN.
    if (is_complex<T> && equal(other.value, none().value)) return;
    value =
        is_complex<T> && equal(value, none().value) ? other.value : multiply(value, other.value);
  }
  SINTER_FN T result() const {
    constexpr Exponent<T> most = 2 * (Binary<T>::bias - 1);
    const Exponent<T> power = minimum(maximum(exponent, -most), most);
    return times_two_to_the(times_two_to_the(value, power >> 1), power - (power >> 1));
  }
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

// A mean and the sum of squared deviations from it, merged as by Chan, Golub and LeVeque. Both
// count in units of 2 to the `binade` of the largest element, so the squares neither overflow nor
// underflow. The mean is `high + low`, so a large common offset costs no precision.
template <class T>
struct Moments {
  T count, high, low, squares;
  Exponent<T> unit;
  static SINTER_FN Moments none() { return {0, 0, 0, 0, binade(T(0))}; }

  SINTER_FN void raise_unit(Exponent<T> least) {
    const T factor = two_to_the<T>(minimum<Exponent<T>>(unit - least, 0));
    *this = {count, high * factor, low * factor, squares * factor * factor, maximum(unit, least)};
  }

  // Takes in moments that have the same unit.
  SINTER_FN void join(const Moments& other) {
    if (count == 0) {
      high = other.high;
      low = other.low;
    }
    const T step = (other.high - high) + (other.low - low);
    const T share = quick_quotient(other.count, maximum(count + other.count, T(1)));
    squares += other.squares + step * step * (count * share);
    count += other.count;
    const T rest = low + step * share;
    const T mean = high + rest;
    low = rest - (mean - high);
    high = mean;
  }

  SINTER_FN void merge(Moments other) {
    raise_unit(other.unit);
    other.raise_unit(unit);
    join(other);
  }

  // The results of the combiners with these names.
  template <class Part = T>
  SINTER_FN Complex<Part> spread() const {
    return {Part(squares), Part(two_to_the<T>(unit))};
  }
  template <class Part = T>
  SINTER_FN Complex<Part> centre() const {
    return {Part(high), Part(is_same<Part, T> ? low : (high - Part(high)) + low)};
  }

  // An error of an ulp moves the mean by far less than the deviations' own rounding.
  static SINTER_FN T quick_quotient(T a, T b) {
#ifdef __CUDA_ARCH__
    if constexpr (is_same<T, f32>) return __fdividef(a, b);
#endif
    return a / b;
  }
};

// The state that has seen only `x`, of a reduction whose result is like its elements.
template <class State, class T>
SINTER_FN State state_of(T x) {
  if constexpr (is_same<State, ScaledProd<T>>) {
    return State{x}.normalised();
  } else {
    return {x};
  }
}

// The same state, kept in another dtype.
template <class To, class From>
SINTER_FN To kept_as(From from) {
  return {cast<decltype(To::value)>(from.value)};
}

template <class To, class T>
SINTER_FN To kept_as(ScaledProd<T> from) {
  if constexpr (sizeof(To) < sizeof from) {
    from = from.normalised();
    from.exponent = minimum<i64>(maximum<i64>(from.exponent, -(1 << 30)), 1 << 30);
  }
  return {cast<decltype(To::value)>(from.value), decltype(To::exponent)(from.exponent)};
}

}  // namespace sinter::scalar
