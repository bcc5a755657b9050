// Each elementwise op on complex numbers, which order by real part and then by imaginary part.
#pragma once

#include "graph/scalar/real.hpp"

namespace sinter::scalar {

#define SINTER_COMPLEX_FN \
  template <class T>      \
  SINTER_FN

// clang-format off
SINTER_COMPLEX_FN Complex<T> from_parts(T re, T im) { return {re, im}; }
SINTER_COMPLEX_FN T real(Complex<T> z) { return z.re; }
SINTER_COMPLEX_FN T imag(Complex<T> z) { return z.im; }
SINTER_COMPLEX_FN T abs(Complex<T> z) { return hypot(z.re, z.im); }
SINTER_COMPLEX_FN Complex<T> conj(Complex<T> z) { return {z.re, -z.im}; }
SINTER_COMPLEX_FN Complex<T> negate(Complex<T> z) { return {-z.re, -z.im}; }
SINTER_COMPLEX_FN Complex<T> round(Complex<T> z) { return {rint(z.re), rint(z.im)}; }
SINTER_COMPLEX_FN Complex<T> scale(Complex<T> z, T by) { return {z.re * by, z.im * by}; }
SINTER_COMPLEX_FN Complex<T> times_i(Complex<T> z) { return {-z.im, z.re}; }
SINTER_COMPLEX_FN Complex<T> over_i(Complex<T> z) { return {z.im, -z.re}; }
SINTER_COMPLEX_FN bool isnan(Complex<T> z) { return isnan(z.re) || isnan(z.im); }
SINTER_COMPLEX_FN bool isinf(Complex<T> z) { return isinf(z.re) || isinf(z.im); }
SINTER_COMPLEX_FN bool isfinite(Complex<T> z) { return isfinite(z.re) && isfinite(z.im); }
SINTER_COMPLEX_FN bool equal(Complex<T> a, Complex<T> b) { return a.re == b.re && a.im == b.im; }
SINTER_COMPLEX_FN bool not_equal(Complex<T> a, Complex<T> b) { return !equal(a, b); }
// clang-format on

SINTER_COMPLEX_FN bool less(Complex<T> a, Complex<T> b) {
  return a.re == b.re ? a.im < b.im : a.re < b.re && !isnan(a.im) && !isnan(b.im);
}

SINTER_COMPLEX_FN bool less_equal(Complex<T> a, Complex<T> b) { return less(a, b) || equal(a, b); }

SINTER_COMPLEX_FN Complex<T> maximum(Complex<T> a, Complex<T> b) {
  return isnan(a) || less_equal(b, a) ? a : b;
}

SINTER_COMPLEX_FN Complex<T> minimum(Complex<T> a, Complex<T> b) {
  return isnan(a) || less_equal(a, b) ? a : b;
}

SINTER_COMPLEX_FN Complex<T> add(Complex<T> a, Complex<T> b) { return {a.re + b.re, a.im + b.im}; }

SINTER_COMPLEX_FN Complex<T> subtract(Complex<T> a, Complex<T> b) {
  return {a.re - b.re, a.im - b.im};
}

SINTER_COMPLEX_FN Complex<T> multiply(Complex<T> a, Complex<T> b) {
  return {a.re * b.re - a.im * b.im, a.re * b.im + a.im * b.re};
}

SINTER_COMPLEX_FN Complex<T> square(Complex<T> z) { return multiply(z, z); }

// Smith's method, which avoids squaring the divisor.
SINTER_COMPLEX_FN Complex<T> divide(Complex<T> a, Complex<T> b) {
  if (b.re == 0 && b.im == 0) return {a.re / fabs(b.re), a.im / fabs(b.re)};
  if (fabs(b.re) >= fabs(b.im)) {
    const T ratio = b.im / b.re;
    const T norm = b.re + b.im * ratio;
    return {(a.re + a.im * ratio) / norm, (a.im - a.re * ratio) / norm};
  }
  const T ratio = b.re / b.im;
  const T norm = b.im + b.re * ratio;
  return {(a.re * ratio + a.im) / norm, (a.im * ratio - a.re) / norm};
}

SINTER_COMPLEX_FN Complex<T> reciprocal(Complex<T> z) {
  if (z.re == 0 && z.im == 0) return {not_a_number<T>(), not_a_number<T>()};
  return divide(Complex<T>{1, 0}, z);
}

SINTER_COMPLEX_FN Complex<T> sign(Complex<T> z) {
  if (isinf(z.re) != isinf(z.im)) {
    return isinf(z.re) ? Complex<T>{sign(z.re), 0} : Complex<T>{0, sign(z.im)};
  }
  const T length = abs(z);
  return length == 0 ? Complex<T>{0, 0} : Complex<T>{z.re / length, z.im / length};
}

SINTER_COMPLEX_FN Complex<T> sqrt(Complex<T> z) {
  if (isinf(z.im)) return {infinity<T>(), z.im};
  if (z.re == 0 && z.im == 0) return {0, z.im};
  // Rescaling by a power of four keeps the sum below from overflowing or going subnormal.
  const T shrink = fabs(z.re) > 1 || fabs(z.im) > 1 ? T(0.5) : T(0x1p30);
  const Complex<T> w = scale(z, shrink * shrink);
  const T large = sqrt((fabs(w.re) + abs(w)) / 2) / shrink;
  const T small = fabs(z.im) / (2 * large);
  return z.re >= 0 ? Complex<T>{large, copysign(small, z.im)}
                   : Complex<T>{small, copysign(large, z.im)};
}

SINTER_COMPLEX_FN Complex<T> rsqrt(Complex<T> z) { return divide(Complex<T>{1, 0}, sqrt(z)); }

SINTER_COMPLEX_FN Complex<T> exp(Complex<T> z) {
  if (z.im == 0) return {exp(z.re), z.im};
  if (isinf(z.re) && !isfinite(z.im))
    return z.re < 0 ? Complex<T>{0, 0} : Complex<T>{z.re, z.im * 0};
  const T root = exp(z.re / 2);  // The parts can be finite though the modulus overflows.
  return {root * cos(z.im) * root, root * sin(z.im) * root};
}

SINTER_COMPLEX_FN Complex<T> exp2(Complex<T> z) {
  constexpr T ln2 = T(0.6931471805599453);
  if (z.im == 0) return {exp2(z.re), z.im};
  if (!isfinite(z)) return exp(scale(z, ln2));
  const T root = exp2(z.re / 2);  // exp would magnify the rounding of z.re * ln2.
  return {root * cos(z.im * ln2) * root, root * sin(z.im * ln2) * root};
}

SINTER_COMPLEX_FN Complex<T> exp10(Complex<T> z) {
  constexpr T ln10 = T(2.302585092994046);
  constexpr T ln10_rest = T(2.302585092994046 - f64(ln10) - 2.1707562233822494e-16);
  if (z.im == 0) return {exp10(z.re), z.im};
  if (!isfinite(z)) return exp(scale(z, ln10));
  // The angle is turned in two steps, since its rounding alone would cost many ulps.
  const T angle = z.im * ln10;
  const T rest = product_error(z.im, ln10) + z.im * ln10_rest;
  const Complex<T> turn =
      multiply(Complex<T>{cos(angle), sin(angle)}, Complex<T>{cos(rest), sin(rest)});
  const T root = exp10(z.re / 2);
  return scale(scale(turn, root), root);
}

SINTER_COMPLEX_FN Complex<T> expm1(Complex<T> z) {
  if (!isfinite(z)) return {exp(z).re - 1, exp(z).im};
  return {expm1(z.re) * cos(z.im) - 2 * square(sin(z.im / 2)), exp(z).im};
}

SINTER_COMPLEX_FN Complex<T> log(Complex<T> z) {
  const T large = maximum(fabs(z.re), fabs(z.im));
  const T small = minimum(fabs(z.re), fabs(z.im));
  const T angle = atan2(z.im, z.re);
  if (large == 0 || !isfinite(z)) return {log(abs(z)), angle};
  return {log(large) + log1p(square(small / large)) / 2, angle};
}

SINTER_COMPLEX_FN Complex<T> log2(Complex<T> z) { return scale(log(z), T(1.4426950408889634)); }

SINTER_COMPLEX_FN Complex<T> log10(Complex<T> z) { return scale(log(z), T(0.4342944819032518)); }

SINTER_COMPLEX_FN Complex<T> log1p(Complex<T> z) {
  if (!(abs(z) < T(0.5))) return log(Complex<T>{1 + z.re, z.im});
  return {log1p(z.re * (2 + z.re) + z.im * z.im) / 2, atan2(z.im, 1 + z.re)};
}

SINTER_COMPLEX_FN Complex<T> pow(Complex<T> base, Complex<T> exponent) {
  if (exponent.im == 0 && fabs(exponent.re) < 100 && exponent.re == rint(exponent.re)) {
    Complex<T> power = {1, 0};
    for (int bits = int(fabs(exponent.re)); bits != 0; bits >>= 1) {
      if (bits & 1) power = multiply(power, base);
      base = square(base);
    }
    return exponent.re < 0 ? reciprocal(power) : power;
  }
  if (base.re == 0 && base.im == 0) return exponent.re > 0 ? Complex<T>{0, 0} : reciprocal(base);
  return exp(multiply(exponent, log(base)));
}

SINTER_COMPLEX_FN Complex<T> sinh(Complex<T> z) {
  if (z.im == 0) return {sinh(z.re), z.im};
  if (!isfinite(z.im) && (z.re == 0 || isinf(z.re))) return {z.re, not_a_number<T>()};
  return {sinh(z.re) * cos(z.im), cosh(z.re) * sin(z.im)};
}

SINTER_COMPLEX_FN Complex<T> cosh(Complex<T> z) {
  if (z.im == 0) return {cosh(z.re), z.im * copysign(T(1), z.re)};
  if (!isfinite(z.im) && z.re == 0) return {not_a_number<T>(), 0};
  if (!isfinite(z.im) && isinf(z.re)) return {infinity<T>(), not_a_number<T>()};
  return {cosh(z.re) * cos(z.im), sinh(z.re) * sin(z.im)};
}

SINTER_COMPLEX_FN Complex<T> tanh(Complex<T> z) {
  if (z.im == 0) return {tanh(z.re), z.im};
  if (!isfinite(z.im) && z.re == 0) return {z.re, not_a_number<T>()};
  if (!isfinite(z.im) && isinf(z.re)) return {sign(z.re), copysign(T(0), z.im)};
  const T cosine = cos(z.im);
  const T twist = sin(z.im) * cosine;
  if (fabs(z.re) > 20) return {copysign(T(1), z.re), 4 * twist * exp(-2 * fabs(z.re))};
  const T rise = sinh(z.re);
  const T norm = rise * rise + cosine * cosine;
  return {rise * cosh(z.re) / norm, twist / norm};
}

SINTER_COMPLEX_FN Complex<T> sin(Complex<T> z) { return over_i(sinh(times_i(z))); }
SINTER_COMPLEX_FN Complex<T> cos(Complex<T> z) { return cosh(times_i(z)); }
SINTER_COMPLEX_FN Complex<T> tan(Complex<T> z) { return over_i(tanh(times_i(z))); }

// The inverse functions follow Kahan, "Branch Cuts for Complex Elementary Functions" (1987).
SINTER_COMPLEX_FN Complex<T> asin(Complex<T> z) {
  if (isinf(z)) return {atan2(z.re, fabs(z.im)), copysign(infinity<T>(), z.im)};
  if (z.re == 0 && isnan(z.im)) return z;
  const Complex<T> below = sqrt(Complex<T>{1 - z.re, -z.im});
  const Complex<T> above = sqrt(Complex<T>{1 + z.re, z.im});
  return {atan2(z.re, multiply(below, above).re), asinh(multiply(conj(below), above).im)};
}

SINTER_COMPLEX_FN Complex<T> acos(Complex<T> z) {
  if (isinf(z)) return {atan2(fabs(z.im), z.re), -copysign(infinity<T>(), z.im)};
  const Complex<T> below = sqrt(Complex<T>{1 - z.re, -z.im});
  const Complex<T> above = sqrt(Complex<T>{1 + z.re, z.im});
  return {2 * atan2(below.re, above.re), asinh(multiply(conj(above), below).im)};
}

SINTER_COMPLEX_FN Complex<T> acosh(Complex<T> z) {
  const Complex<T> angle = acos(z);
  return {fabs(angle.im), copysign(angle.re, z.im)};
}

SINTER_COMPLEX_FN Complex<T> atanh(Complex<T> z) {
  const T right_angle = isnan(z.im) ? z.im : copysign(T(1.5707963267948966), z.im);
  if (isinf(z) || (z.re == 0 && isnan(z.im))) return {copysign(T(0), z.re), right_angle};
  if (abs(z) > T(1e18)) return {reciprocal(z).re, right_angle};
  const T x = fabs(z.re);
  const T stretch = log1p(4 * x / (square(1 - x) + square(z.im))) / 4;
  return {copysign(stretch, z.re), atan2(2 * z.im, (1 - x) * (1 + x) - square(z.im)) / 2};
}

SINTER_COMPLEX_FN Complex<T> asinh(Complex<T> z) { return over_i(asin(times_i(z))); }
SINTER_COMPLEX_FN Complex<T> atan(Complex<T> z) { return over_i(atanh(times_i(z))); }

}  // namespace sinter::scalar
