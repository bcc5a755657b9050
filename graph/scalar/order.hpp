// The order of a sort, which is NumPy's: NaN is last, and the two zeros are equal.
#pragma once

#include "graph/scalar/real.hpp"

namespace sinter::scalar {

template <class T>
SINTER_FN bool sorts_before(T a, T b) {
  if constexpr (is_complex<T>) {
    const int a_nans = 2 * isnan(a.re) + isnan(a.im);
    const int b_nans = 2 * isnan(b.re) + isnan(b.im);
    if (a_nans != b_nans) return a_nans < b_nans;
    return a.re < b.re || (!(b.re < a.re) && a.im < b.im);
  } else {
    return !(a >= b) & !isnan(a);
  }
}

// NaN is last in a descending sort too.
template <bool descending, class T>
SINTER_FN bool goes_before(T a, T b) {
  if constexpr (is_half<T>) {
    return goes_before<descending>(widen(a), widen(b));
  } else if constexpr (!descending) {
    return sorts_before(a, b);
  } else if constexpr (is_complex<T>) {
    return sorts_before(T{-a.re, -a.im}, T{-b.re, -b.im});
  } else {
    return !(a <= b) & !isnan(a);
  }
}

// A value that goes before no other.
template <bool descending, class T>
SINTER_FN T last_of_all() {
  if constexpr (is_complex<T>) {
    return {not_a_number<f32>(), not_a_number<f32>()};
  } else if constexpr (is_float<T> || is_half<T>) {
    return cast<T>(not_a_number<f32>());
  } else {
    return descending ? lowest<T>() : highest<T>();
  }
}

}  // namespace sinter::scalar
