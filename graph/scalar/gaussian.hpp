// The relatives of `erf` that the C library lacks, and CUDA has.
#pragma once

#include "graph/scalar/real.hpp"

namespace sinter::scalar {

#ifdef __CUDA_ARCH__
SINTER_LIBM_1(erfcx)
SINTER_LIBM_1(erfinv)
SINTER_FN f32 ndtri(f32 p) { return ::normcdfinvf(p); }
SINTER_FN f64 ndtri(f64 p) { return ::normcdfinv(p); }
#else
inline constexpr f64 sqrt_pi = 1.772453850905516;

// The ratio of two polynomials, whose coefficients start with the constant.
SINTER_FN f64 rational(f64 x, const f64 (&above)[8], const f64 (&below)[8]) {
  f64 numerator = 0, denominator = 0;
  for (int power = 7; power >= 0; --power) {
    numerator = numerator * x + above[power];
    denominator = denominator * x + below[power];
  }
  return numerator / denominator;
}

// The coefficients are Wichura's, from Algorithm AS 241 (1988).
template <class T>
SINTER_FN T ndtri(T p) {
  const f64 centred = f64(p) - 0.5;
  if (fabs(centred) <= 0.425) {
    return T(centred *
             rational(0.180625 - centred * centred,
                      {3.387132872796366608, 133.14166789178437745, 1971.5909503065514427,
                       13731.693765509461125, 45921.953931549871457, 67265.770927008700853,
                       33430.575583588128105, 2509.0809287301226727},
                      {1, 42.313330701600911252, 687.1870074920579083, 5394.1960214247511077,
                       21213.794301586595867, 39307.89580009271061, 28729.085735721942674,
                       5226.495278852854561}));
  }
  if (p == 0 || p == 1) return copysign(infinity<T>(), T(centred));
  const f64 depth = sqrt(-log(centred < 0 ? f64(p) : 1 - f64(p)));
  if (depth <= 5) {
    return T(
        copysign(rational(depth - 1.6,
                          {1.42343711074968357734, 4.6303378461565452959, 5.7694972214606914055,
                           3.64784832476320460504, 1.27045825245236838258, 0.24178072517745061177,
                           0.0227238449892691845833, 7.7454501427834140764e-4},
                          {1, 2.05319162663775882187, 1.6763848301838038494, 0.68976733498510000455,
                           0.14810397642748007459, 0.0151986665636164571966,
                           5.475938084995344946e-4, 1.05075007164441684324e-9}),
                 centred));
  }
  return T(copysign(
      rational(depth - 5,
               {6.6579046435011037772, 5.4637849111641143699, 1.7848265399172913358,
                0.29656057182850489123, 0.026532189526576123093, 0.0012426609473880784386,
                2.71155556874348757815e-5, 2.01033439929228813265e-7},
               {1, 0.59983220655588793769, 0.13692988092273580531, 0.0148753612908506148525,
                7.868691311456132591e-4, 1.8463183175100546818e-5, 1.4215117583164458887e-7,
                2.04426310338993978564e-15}),
      centred));
}

template <class T>
SINTER_FN T erfinv(T a) {
  const f64 x = fabs(f64(a));
  f64 y = ndtri(0.5 * (1 - x)) * -0.7071067811865476;
  // `1 - x` has lost the last digits of a small `x`, which a step of Newton's method brings back.
  if (x < 0.5) y -= (erf(y) - x) * (0.5 * sqrt_pi) * exp(y * y);
  return copysign(T(y), a);
}

template <class T>
SINTER_FN T erfcx(T a) {
  const f64 x = a;
  if (x < -27) return infinity<T>();
  if (x < 26) return T(exp(x * x) * (erfc(x) * (1 + product_rest(x, x))));
  f64 series = 1;  // DLMF 7.12.1, since `erfc` would underflow.
  for (int n = 7; n > 0; --n) series = 1 - series * (n - 0.5) / (x * x);
  return T(series / sqrt_pi / x);
}
#endif

}  // namespace sinter::scalar
