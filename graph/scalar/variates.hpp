// Draws by rejection. Each is a function of one `uniform` number in [0, 1), whose bits name a
// stream of tries. So an element needs only one place in its generator's stream, however many tries
// it takes.
#pragma once

#include "graph/scalar/gamma.hpp"
#include "graph/scalar/gaussian.hpp"
#include "graph/scalar/random.hpp"

namespace sinter::scalar {

// Over two thirds of all tries succeed, so only parameters that are not valid use them all.
inline constexpr u32 most_tries = 100;

// Below this mean, counting up from 0 is quick, and Hörmann's hats do not hold.
inline constexpr f64 least_mean_to_reject = 10;

// Two numbers in (0, 1): one to propose a value, and one to judge it.
struct Try {
  f64 place, height;
};

SINTER_FN Try make_try(f64 uniform, u32 number) {
  constexpr u64 any_key = 0x243F6A8885A308D3;
  const RandomBlock block = philox(any_key, bit_cast<u64>(uniform), number);
  return {f64(block.element<u64>(0) >> 11 | 1) * 0x1p-53,
          f64(block.element<u64>(1) >> 11 | 1) * 0x1p-53};
}

// `log(g / max(a, 1))` for a gamma variate `g`. This neither underflows for a tiny `a`, nor loses
// the spread of a huge one. The method is that of Marsaglia and Tsang, "A simple method for
// generating gamma variables" (2000).
template <class T>
SINTER_RARE_FN T draw_gamma(T uniform, T shape) {
  const f64 a = shape, d = (a < 1 ? a + 1 : a) - 1. / 3, spread = rsqrt(d) / 3;
  f64 log_root = 0;
  for (u32 number = 0; number < most_tries && isfinite(d); ++number) {
    const Try next = make_try(uniform, number);
    const f64 w = spread * ndtri(next.place);
    log_root = log1p(w);
    // Their test, in which the first three terms of the logarithm's series cancel.
    const f64 rest = fabs(w) < 1e-3 ? square(w * w) * polynomial(-w, -1. / 4, -1. / 5, -1. / 6)
                                    : log_root - w * polynomial(-w, 1, 1. / 2, 1. / 3);
    if (log(next.height) < 3 * rest * d) break;
  }
  if (a >= 1) return T(3 * log_root + log1p(-1. / 3 / a));
  return T(3 * log_root + log(d) + log1p(-f64(uniform)) / maximum(a, 1e-306));
}

// The first count whose distribution function is above `uniform`. `ratio(k)` is the chance of `k`
// over that of `k - 1`.
template <class Ratio>
SINTER_FN f64 count_up(f64 uniform, f64 chance_of_0, Ratio ratio) {
  f64 count = 0, chance = chance_of_0;
  for (f64 total = chance; total <= uniform && count < 100; total += chance) {
    chance *= ratio(count + 1);
    if (chance <= negligible) break;  // Rounding has left the total short of 1.
    ++count;
  }
  return count;
}

// The constants of Hörmann's transformed rejection, under his names. They are from "The transformed
// rejection method for generating Poisson random variables" and "The generation of binomial random
// variates" (both 1993).
struct Hat {
  f64 a, b, shift, v_r, height;
};

// A count from 0 to `most` near `mean`, which comes up in proportion to `weight(count)`.
template <class Weight>
SINTER_FN f64 count_under(const Hat& hat, f64 uniform, f64 mean, f64 most, Weight weight) {
  const f64 whole = floor(mean);  // It is added last, so that a large one rounds nothing.
  for (u32 number = 0; number < most_tries; ++number) {
    const Try next = make_try(uniform, number);
    const f64 u = next.place - 0.5, edge = 0.5 - fabs(u);
    const f64 count = whole + floor((2 * hat.a / edge + hat.b) * u + (mean - whole + hat.shift));
    if (count < 0 || count > most) continue;
    if (edge >= 0.07 && next.height <= hat.v_r) return count;
    if (next.height * hat.height <= weight(count) * (hat.a / (edge * edge) + hat.b)) return count;
  }
  return whole;
}

template <class T>
SINTER_RARE_FN T draw_poisson(T uniform, T rate) {
  const f64 mean = rate;
  if (!(mean >= least_mean_to_reject))
    return T(count_up(uniform, exp(-mean), [=](f64 k) { return mean / k; }));
  const f64 b = 0.931 + 2.53 * sqrt(mean);
  // With the shift of 0.43 that is often used, the hat is 0.6% too low in places.
  const Hat hat{-0.059 + 0.02483 * b, b, 0.445, 0.9277 - 3.6224 / (b - 2),
                1.1239 + 1.1328 / (b - 3.4)};
  return T(count_under(hat, uniform, mean, 0x1p53,
                       [=](f64 k) { return peak_weight(k) * exp(-deviance(k, mean, mean - k)); }));
}

// For a `p` of at most one half.
SINTER_FN f64 count_rarer(f64 uniform, f64 n, f64 p) {
  const f64 mean = n * p, odds = p / (1 - p);
  if (!(mean >= least_mean_to_reject))
    return count_up(uniform, exp(n * log1p(-p)), [=](f64 k) { return (n + 1 - k) * odds / k; });
  const f64 spread = sqrt(mean * (1 - p)), b = 1.15 + 2.53 * spread, mode = floor((n + 1) * p);
  const Hat hat{-0.0873 + 0.0248 * b + 0.01 * p, b, 0.5, 0.92 - 4.2 / b, (2.83 + 5.1 / b) * spread};
  const auto weight = [=](f64 k) {
    return peak_weight(k) * peak_weight(n - k) *
           exp(-deviance(k, mean, mean - k) - deviance(n - k, n - mean, k - mean));
  };
  return count_under(hat, uniform, mean, n, [=](f64 k) { return weight(k) / weight(mode); });
}

template <class T>
SINTER_RARE_FN T draw_binomial(T uniform, T n, T p) {
  const T rarer = T(count_rarer(uniform, n, minimum(p, 1 - p)));
  return p > T(0.5) ? n - rarer : rarer;
}

}  // namespace sinter::scalar
