// The regularised incomplete gamma and beta functions, in float64. Each method is used only where
// it converges within about 150 terms, whatever the size of the parameters.
#pragma once

#include "graph/scalar/gamma.hpp"
#include "graph/scalar/gaussian.hpp"

namespace sinter::scalar {

inline constexpr int most_terms = 500;

// The shares of a distribution that lie below and above a point.
struct Tails {
  f64 lower, upper;

  static SINTER_FN Tails of_lower(f64 share) { return {share, 1 - share}; }
  static SINTER_FN Tails of_upper(f64 share) { return {1 - share, share}; }
};

struct PartialFraction {
  f64 numerator, denominator;
};

// `whole + a1 / (b1 + a2 / (b2 + ...))`, as the sum of the steps between its convergents.
template <class Parts>
SINTER_FN f64 continued_fraction(f64 whole, Parts part) {
  const PartialFraction first = part(1);
  f64 ratio = 1 / first.denominator, step = first.numerator * ratio, sum = whole + step;
  for (int n = 2; n < most_terms && fabs(step) > negligible * fabs(sum); ++n) {
    const PartialFraction next = part(n);
    const f64 carried = next.numerator * ratio;
    ratio = 1 / (next.denominator + carried);
    step *= -carried * ratio;
    sum += step;
  }
  return sum;
}

// Whether a point is on the bell of a narrow distribution, where series and fractions are slow.
// `size` is `ab / (a + b)`, and the density there is `exp(-fall)` of that at the mean.
SINTER_FN bool is_on_bell(f64 size, f64 fall) { return size >= 100 && fall <= 0.045 * size; }

// The upper tail from such a point above the mean `p`, where `q` is `1 - p`. A gamma distribution
// is the limit in which `p` is 0.
//
// This is Temme's change of variable (DLMF 8.12 and 8.18). With the point at `p (1 + q u)` and
// `fall = size z^2 / 2`, the density of `z` is `exp(-fall) z / u`, and `u u' = z (1 + qu)(1 - pu)`.
// That gives the power series of `z / u`, which is integrated term by term.
inline SINTER_RARE_FN f64 tail_of_bell(f64 size, f64 fall, f64 p, f64 q) {
  constexpr int terms = 16;
  f64 ratio[terms] = {1}, squared[terms] = {1}, inverse[terms] = {1};  // Series of `u / z`.
  const f64 z = sqrt(2 * fall / size);
  // The integrals of each power of `z` over the tail, times `exp(fall)`; and over the whole line.
  f64 moment = 0.5 * erfcx(sqrt(fall)), earlier = 0, edge = 1 / (sqrt_2_pi * sqrt(size));
  f64 tail = moment, full_moment = 1, whole = 1;
  for (int k = 1; k < terms; ++k) {
    squared[k] = ((q - p) * ratio[k - 1] - (k > 1 ? p * q * squared[k - 2] : 0)) * 2 / (k + 2);
    ratio[k] = 0.5 * squared[k];
    for (int j = 1; j < k; ++j) ratio[k] -= 0.5 * ratio[j] * ratio[k - j];
    for (int j = 1; j <= k; ++j) inverse[k] -= ratio[j] * inverse[k - j];

    const f64 next = edge + earlier * (k - 1) / size;
    earlier = moment;
    moment = next;
    edge *= z;
    tail += inverse[k] * moment;
    if (k % 2 == 0) {
      full_moment *= (k - 1) / size;
      whole += inverse[k] * full_moment;
    }
  }
  return exp(-fall) * (tail / whole);
}

// The upper tail where a small `a` makes the lower one nearly 1. That is `exp(log_lead)` times the
// series of DLMF 8.17.7, or of 8.7.1 if `x` is 0, so the two ones cancel exactly.
inline SINTER_RARE_FN f64 tail_of_spike(f64 a, f64 log_lead, f64 x, f64 bx) {
  f64 sum = 0, factor = 1;
  for (int n = 1; n < most_terms && fabs(factor) > negligible * fabs(sum); ++n) {
    factor *= x - bx / n;
    sum += factor / (a + n);
  }
  return maximum(-expm1(log_lead) - exp(log_lead) * a * sum, 0.0);  // A subnormal may stray.
}

inline SINTER_RARE_FN Tails gamma_tails(f64 a, f64 x) {
  const bool in_domain = a >= 0 && x >= 0;
  if (!in_domain || (a == x && (a == 0 || isinf(a)))) return Tails::of_lower(not_a_number<f64>());
  if (x == 0 || isinf(a)) return {0, 1};
  if (a == 0 || isinf(x)) return {1, 0};
  const f64 fall = deviance(a, x, x - a);
  if (is_on_bell(a, fall)) {
    return x < a ? Tails::of_lower(tail_of_bell(a, fall, 1, 0))
                 : Tails::of_upper(tail_of_bell(a, fall, 0, 1));
  }
  const f64 weight = peak_weight(a) * exp(-fall);
  if (x >= a && x >= 1) {  // Legendre's fraction: the even part of DLMF 8.9.2.
    if (weight == 0) return {1, 0};
    const auto part = [=](f64 n) { return PartialFraction{n * (a - n), (x - a) + (2 * n + 1)}; };
    return Tails::of_upper(weight * (a / continued_fraction((x - a) + 1, part)));
  }
  f64 sum = 1, term = 1;  // DLMF 8.11.4.
  for (int n = 1; n < most_terms && term > negligible * sum; ++n) {
    term *= x / (a + n);
    sum += term;
  }
  if (a >= 1 || weight * sum < 0.75) return Tails::of_lower(weight * sum);
  return Tails::of_upper(tail_of_spike(a, a * log(x) - gammaln_rise(1, a), 0, x));
}

// For an `x` that is below the mean or near it. `y` is `1 - x`, and `lack` is `a - (a + b) x`.
inline SINTER_RARE_FN Tails beta_tails(f64 a, f64 b, f64 x, f64 y, f64 lack) {
  const f64 total = a + b, p = a / total, q = b / total, size = a < b ? a * q : b * p;
  // The parameters are their own unit, unless that would underflow.
  const f64 unit = total < 1 ? total : 1, count = total / unit, gap = lack / unit;
  const f64 fall =
      unit * (deviance(a / unit, count * x, -gap) + deviance(b / unit, count * y, gap));
  if (is_on_bell(size, fall)) {
    return lack > 0 ? Tails::of_lower(tail_of_bell(size, fall, q, p))
                    : Tails::of_upper(tail_of_bell(size, fall, p, q));
  }
  const f64 weight = peak_weight(a) / peak_weight(total) * peak_weight(b) * exp(-fall);
  if (weight == 0) return {0, 1};
  // The even part of DLMF 8.17.22. DiDonato and Morris (1992) write it in terms of `lack`, so that
  // a large `a` cancels nothing.
  const auto part = [=](f64 n) {
    const f64 below = 1 / (a + (2 * n - 1)), shared = n * ((b - n) * x * below);
    return PartialFraction{shared * ((a + (n - 1)) * below) * ((total + (n - 1)) * x),
                           n + shared + (a + n) / (a + (2 * n + 1)) * (lack + 1 + n * (1 + y))};
  };
  const f64 lower = weight * (size / continued_fraction(a / (a + 1) * (lack + 1), part));
  if (a >= 1 || lower < 0.75) return Tails::of_lower(lower);
  const f64 log_lead = a * log(x) + gammaln_rise(b, a) - gammaln_rise(1, a);
  return Tails::of_upper(tail_of_spike(a, log_lead, x, b * x));
}

inline SINTER_RARE_FN f64 betainc(f64 a, f64 b, f64 x) {
  const bool in_domain = a >= 0 && b >= 0 && x >= 0 && x <= 1;
  if (!in_domain || (a == b && (a == 0 || isinf(a)))) return not_a_number<f64>();
  if (x == 0 || x == 1) return fabs(x);
  if (a == 0 || isinf(b)) return 1;
  if (b == 0 || isinf(a)) return 0;
  if (isinf(a + b)) {  // The function is a step by now, and halving leaves that where it is.
    a /= 2;
    b /= 2;
  }
  using Wide = DoubleWord<f64>;
  const f64 y = 1 - x, lack = (Wide{a} + Wide::product(-a, x) + Wide::product(-b, x)).high;
  return lack >= x - y ? beta_tails(a, b, x, y, lack).lower : beta_tails(b, a, y, x, -lack).upper;
}

// clang-format off
template <class T> SINTER_FN T gammainc(T a, T x) { return T(gamma_tails(a, x).lower); }
template <class T> SINTER_FN T gammaincc(T a, T x) { return T(gamma_tails(a, x).upper); }
SINTER_FN f32 betainc(f32 a, f32 b, f32 x) { return f32(betainc(f64(a), f64(b), f64(x))); }
// clang-format on

}  // namespace sinter::scalar
