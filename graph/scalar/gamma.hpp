// The gamma function, its logarithm's derivatives, and the beta function. "DLMF" is NIST's Digital
// Library of Mathematical Functions.
#pragma once

#include "graph/scalar/fitted.hpp"

namespace sinter::scalar {

inline constexpr f64 sqrt_2_pi = 2.5066282746310007;

// A term that is this much of a sum no longer changes it.
inline constexpr f64 negligible = 0x1p-55;

SINTER_FN f32 gamma(f32 x) { return ::tgammaf(x); }
SINTER_FN f64 gamma(f64 x) { return ::tgamma(x); }

template <class T>
SINTER_FN T gammaln(T x) {
  if (x == lowest<T>()) return x;  // As in SciPy.
#ifdef __CUDA_ARCH__
  return ::lgamma(x);
#else
  int sign = 0;  // `lgamma` would write it to a global.
  return T(::lgamma_r(x, &sign));
#endif
}

template <class T>
SINTER_FN T digamma(T x) {
  constexpr T pi = T(3.141592653589793);
  T pole = 0;
  if (x < 0) {
    const T part = x - rint(x);
    pole = part == 0 ? not_a_number<T>() : pi / tan(pi * part);
    x = 1 - x;
  } else if (x < 1) {
    pole = 1 / x;
    x += 1;
  }
  if (x > 2) return log(x) - digamma_far(1 / x) * (1 / x) - pole;
  const auto root = DoubleWord<T>::of(1.4616321449683622, 9.549995429965697e-17);
  return (x - root.high - root.low) * digamma_near(x) - pole;
}

// Stirling's series is the sum of `stirling_coefficient(k) / x^(2k + 1)`: DLMF 5.11.1.
inline constexpr int stirling_terms = 8;
inline constexpr f64 stirling_start = 10;  // From here on, those terms are enough.

SINTER_FN f64 stirling_coefficient(int k) {
  constexpr f64 all[stirling_terms] = {1. / 12,   -1. / 360,      1. / 1260, -1. / 1680,
                                       1. / 1188, -691. / 360360, 1. / 156,  -3617. / 122400};
  return all[k];
}

// How much that series falls from `a` to `a + b`. A divided difference keeps the digits of a tiny
// `b`, and an infinite one gives the series itself.
SINTER_FN f64 stirling_fall(f64 a, f64 b = infinity<f64>()) {
  const f64 from = 1 / a, to = 1 / (a + b);
  f64 value = 0, slope = 0;
  for (int k = stirling_terms - 1; k >= 0; --k) {
    slope = slope * (to * to) + value;
    value = value * (from * from) + stirling_coefficient(k);
  }
  return from / (1 + a / b) * (value + to * (from + to) * slope);
}

// `gammaln(a + b) - gammaln(a)` without cancellation, for a positive `a`.
inline SINTER_RARE_FN f64 gammaln_rise(f64 a, f64 b) {
  f64 excess = 0;  // Over 1, of the product of the factors `1 + b / a` that move `a` up.
  for (; a < stirling_start; ++a) excess += (1 + excess) * (b / a);
  return (a - 0.5) * log1p(b / a) + b * (log(a + b) - 1) - stirling_fall(a, b) - log1p(excess);
}

SINTER_FN bool is_pole_of_gamma(f64 x) { return x <= 0 && x == floor(x); }

inline SINTER_RARE_FN f64 betaln(f64 first, f64 second) {
  f64 a = first > second ? first : second, b = first > second ? second : first;
  if (is_pole_of_gamma(a) || is_pole_of_gamma(b)) {
    // A pole of `gamma(a + b)` cancels one of `gamma(b)`, and leaves what reflection gives.
    const bool cancels = a > 0 && a == floor(a) && a + b <= 0 && isfinite(b);
    if (!cancels) return infinity<f64>();
    const f64 reflected = 1 - a - b;
    b = minimum(a, reflected);
    a = maximum(a, reflected);
  }
  if (isinf(a) && isfinite(b)) return -a * b;
  if (b >= stirling_start) {
    return log(sqrt_2_pi / sqrt(b)) + stirling_fall(b) + stirling_fall(a, b) -
           (a - 0.5) * log1p(b / a) - b * log1p(a / b);
  }
  if (a >= stirling_start && a + b >= stirling_start) return gammaln(b) - gammaln_rise(a, b);
  return gammaln(b) + (gammaln(a) - gammaln(a + b));
}

SINTER_FN f32 betaln(f32 a, f32 b) { return f32(betaln(f64(a), f64(b))); }

// `n!` times the sum of `(x + k)^-(n + 1)` over all `k` from 0, for a positive `x`. The terms are
// counted in units of the first, which may underflow though the result does not.
inline SINTER_RARE_FN f64 scaled_zeta(f64 n, f64 x) {
  if (isinf(x)) return 0;
  f64 sum = 0, term = 1, at = x;
  for (int k = 1; at < 1.5 * n + 12 && term > negligible * sum; ++k) {
    sum += term;
    at = x + k;
    term = 1;
    f64 factor = x / at;
    for (u32 bits = u32(n) + 1; bits != 0; bits >>= 1, factor *= factor) {
      if (bits & 1) term *= factor;
    }
  }
  if (term > negligible * sum) {  // The rest, by Euler and Maclaurin: DLMF 5.15.9.
    f64 series = 0, weight = (n + 1) / at;
    for (int k = 0; k < stirling_terms; ++k) {
      series += stirling_coefficient(k) * weight;
      weight *= (n + (2 * k + 2)) * (n + (2 * k + 3)) / ((2 * k + 1) * (2 * k + 2) * at * at);
    }
    sum += term * (at / n + 0.5 + series);
  }
  if (n > 170) return exp(gammaln(n + 1) - (n + 1) * log(x) + log(sum));
  const f64 root = pow(x, -0.5 * (n + 1));
  return gamma(n + 1) * root * (root * sum);
}

// `order` is whole.
template <class T>
SINTER_RARE_FN T polygamma(T order, T x) {
  const f64 n = order;
  if (n == 0) return digamma(x);
  const bool has_order = n > 0 && n < 0x1p31;
  if (!has_order || isnan(x)) return not_a_number<T>();
  const f64 sign = u32(n) % 2 == 1 ? 1 : -1;
  if (x > 0) return T(sign * scaled_zeta(n, x));
  if (is_pole_of_gamma(x)) return T(sign) * infinity<T>();
  // The sum over all whole `k`, less that over the negative ones.
  const f64 part = x - rint(x), nearest = scaled_zeta(n, fabs(part));
  if (isinf(nearest)) return T(part > 0 ? sign * nearest : nearest);
  const f64 periodic = nearest + sign * scaled_zeta(n, 1 - fabs(part));
  return T((part > 0 ? sign * periodic : periodic) - scaled_zeta(n, 1 - f64(x)));
}

// The Poisson weight `x^a exp(-x) / gamma(a + 1)` is `peak_weight(a) * exp(-deviance(a, x))`.
// Neither part overflows or cancels, however large `a` is. The idea is Loader's, from "Fast and
// accurate computation of binomial probabilities" (2000).
inline SINTER_RARE_FN f64 peak_weight(f64 a) {
  if (a < stirling_start) return pow(a, a) * exp(-a) / gamma(a + 1);
  return exp(-stirling_fall(a)) / (sqrt_2_pi * sqrt(a));
}

// `gap - a * log(x / a)`, where `gap` is `x - a` as exactly as the caller knows it.
inline SINTER_RARE_FN f64 deviance(f64 a, f64 x, f64 gap) {
  if (a == 0) return gap;
  const f64 v = 0.5 * gap / (0.5 * a + 0.5 * x);
  if (fabs(v) < 1. / 3) {  // The logarithm is `2 * atanh(v)`, whose first term cancels.
    f64 series = 0;
    for (int odd = 35; odd > 1; odd -= 2) series = (series + 1. / odd) * (v * v);
    return v * (gap - a * (2 * series));
  }
  const f64 ratio = x / a;
  return gap - a * (ratio > 1e-300 && ratio < 1e300 ? log(ratio) : log(x) - log(a));
}

}  // namespace sinter::scalar
