// One step of each recurrence, as a plain loop takes it. The CPU's routines compile this too.
#pragma once

#include "graph/scalar/complex.hpp"

namespace sinter::scalar::recurrence {

template <class T>
SINTER_FN Complex<T> operator+(Complex<T> a, Complex<T> b) {
  return {a.re + b.re, a.im + b.im};
}
template <class T>
SINTER_FN Complex<T> operator-(Complex<T> a, Complex<T> b) {
  return {a.re - b.re, a.im - b.im};
}
template <class T>
SINTER_FN Complex<T> operator-(Complex<T> z) {
  return {-z.re, -z.im};
}
template <class T>
SINTER_FN Complex<T> operator*(Complex<T> a, Complex<T> b) {
  return {a.re * b.re - a.im * b.im, a.re * b.im + a.im * b.re};
}

template <class T>
inline constexpr bool rounds = is_float<T> || is_complex<T>;
template <class T>
inline constexpr bool is_single = is_same<T, f32> || is_same<T, c64>;

// A magnitude that is quick to find, and within a factor of √2 of the true one.
template <class T>
SINTER_FN auto size_of(T x) {
  if constexpr (is_complex<T>) {
    return fabs(x.re) + fabs(x.im);
  } else {
    return fabs(x);
  }
}

// `a * y + b`, in which integers wrap.
template <class T>
SINTER_FN T advance(T a, T y, T b) {
  if constexpr (rounds<T>) {
    return a * y + b;
  } else {
    return add(multiply(a, y), b);
  }
}

// A row of a tridiagonal system, whose coefficients are those of three unknowns in succession.
template <class T>
struct alignas(16) Equation {
  T first, second, third, b;

  // The first unknown, given the others.
  SINTER_FN T solve(T next, T after_next) const {
    return divide(b - second * next - third * after_next, first);
  }
};

// Gaussian elimination with partial pivoting, a row at a time.
template <class T>
struct Elimination {
  Equation<T> rest;  // What the rows so far leave. It has no third unknown.
  bool has_met_zero = false;

  // Takes the next row, and gives a row of the triangular system.
  SINTER_FN Equation<T> take(Equation<T> row) {
    has_met_zero |= size_of(rest.first) == 0 && size_of(row.first) == 0;
    const bool swaps = size_of(row.first) > size_of(rest.first);
    const Equation<T> pivot = swaps ? row : rest, other = swaps ? rest : row;
    const T factor = divide(other.first, pivot.first);
    rest = {other.second - factor * pivot.second, other.third - factor * pivot.third, T(),
            other.b - factor * pivot.b};
    return pivot;
  }

  // Once it has taken every row. `rest` is then the last of the triangular system.
  SINTER_FN bool is_singular() const { return has_met_zero || size_of(rest.first) == 0; }
};

}  // namespace sinter::scalar::recurrence
