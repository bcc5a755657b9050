// Bessel functions of whole orders.
#pragma once

#include "graph/scalar/fitted.hpp"

namespace sinter::scalar {

// An element takes time in proportion to its order.
inline constexpr int highest_order = 100000;

// CUDA's functions of orders 0 and 1 keep their relative accuracy only up to here.
inline constexpr int hankel_start = 8;

SINTER_LIBM_1(j0)
SINTER_LIBM_1(j1)
SINTER_LIBM_1(y0)
SINTER_LIBM_1(y1)

template <class T>
struct BothKinds {
  T j, y;
};

// Hankel's form (DLMF 10.17.3) for an order of 0 or 1. It takes the sine and cosine of `x` itself,
// since the phase `x - pi / 4` would be rounded.
template <class T>
SINTER_FN BothKinds<T> hankel(int order, T x) {
  const T inverse = 1 / x, t = inverse * inverse, sine = sin(x), cosine = cos(x), root = rsqrt(x);
  const T p = order == 0 ? hankel_p0(t) : hankel_p1(t);
  const T q = (order == 0 ? hankel_q0(t) : hankel_q1(t)) * inverse;
  const T along = order == 0 ? sine + cosine : sine - cosine;
  const T across = order == 0 ? sine - cosine : -sine - cosine;
  return {(p * along - q * across) * root, (p * across + q * along) * root};
}

template <class T>
SINTER_RARE_FN T low_order_j(int order, T x) {
  return x < hankel_start ? (order == 0 ? j0(x) : j1(x)) : hankel(order, x).j;
}

template <class T>
SINTER_RARE_FN T low_order_y(int order, T x) {
  return x < hankel_start ? (order == 0 ? y0(x) : y1(x)) : hankel(order, x).y;
}

// From the orders 0 and 1 up to `order`, by DLMF 10.6.1.
SINTER_FN f64 raise_order(int order, f64 x, f64 lower, f64 higher) {
  for (int k = 1; k < order && isfinite(higher); ++k) {
    const f64 next = 2 * k / x * higher - lower;
    lower = higher;
    higher = next;
  }
  return higher;
}

// Going up is stable only as far as the order `x`. The ratios of neighbours beyond that are found
// by going down, from so far above that the start is forgotten.
inline SINTER_RARE_FN f64 high_order_j(int order, f64 x) {
  const int turn = x < order ? maximum(int(x), 1) : order;
  f64 value = raise_order(turn, x, low_order_j(0, x), low_order_j(1, x));
  if (turn == order) return value;
  f64 ratio = 0;
  for (int k = order + 10 + int(8 * cbrt(f32(order))); k > turn; --k) {
    ratio = x / (2 * k - x * ratio);
    if (k <= order) value *= ratio;
  }
  return value;
}

template <class T>
SINTER_FN T jn(T order, T x) {
  if (!(fabs(order) <= highest_order)) return not_a_number<T>();
  const int n = int(fabs(order));
  const T value = n < 2 ? low_order_j(n, fabs(x)) : T(high_order_j(n, fabs(x)));
  return n % 2 == 1 && (order < 0) != signbit(x) ? -value : value;
}

inline SINTER_RARE_FN f64 high_order_y(int order, f64 x) {
  return raise_order(order, x, low_order_y(0, x), low_order_y(1, x));
}

template <class T>
SINTER_FN T yn(T order, T x) {
  if (!(fabs(order) <= highest_order) || x < 0) return not_a_number<T>();
  const int n = int(fabs(order));
  const T value = n < 2 ? low_order_y(n, fabs(x)) : T(high_order_y(n, fabs(x)));
  return n % 2 == 1 && order < 0 ? -value : value;
}

template <class T>
SINTER_FN T i0e(T x) {
  const T size = fabs(x);
  return size <= 8 ? i0_near(x * x) * exp(-size) : i0_far(1 / size) * rsqrt(size);
}

template <class T>
SINTER_FN T i1e(T x) {
  const T size = fabs(x);
  return size <= 8 ? i1_near(x * x) * exp(-size) * x : copysign(i1_far(1 / size) * rsqrt(size), x);
}

template <class T>
SINTER_FN T k0e(T x) {
  if (x > 1) return k0_far(rsqrt(x)) * rsqrt(x);
  return (k0_near(x * x) - log(x) * i0_near(x * x)) * exp(x);
}

template <class T>
SINTER_FN T k1e(T x) {
  if (x > 1) return k1_far(rsqrt(x)) * rsqrt(x);
  return x == 0 ? infinity<T>() : (k1_near(x * x) / x + log(x) * x * i1_near(x * x)) * exp(x);
}

}  // namespace sinter::scalar
