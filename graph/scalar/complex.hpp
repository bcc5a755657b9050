// Each elementwise op on complex numbers, which order by real part and then by imaginary part.
// No step overflows or underflows unless the result does. At infinities and NaN, arithmetic gives
// what NumPy's does, and the other functions follow Annex G of the C standard.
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
SINTER_COMPLEX_FN T larger_part(Complex<T> z) { return maximum(fabs(z.re), fabs(z.im)); }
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

// A sum in twice the precision, of numbers that are each the sum of their two parts.
SINTER_COMPLEX_FN Complex<T> add_pairs(Complex<T> a, Complex<T> b) {
  const auto [total, error] = DoubleWord<T>::sum(a.re, b.re);
  return {total, a.im + b.im + error};
}

SINTER_COMPLEX_FN Complex<T> subtract(Complex<T> a, Complex<T> b) {
  return {a.re - b.re, a.im - b.im};
}

// `count` is a whole number that an int holds.
SINTER_COMPLEX_FN Complex<T> scale_by_2(Complex<T> z, T count) {
  return {scale_by_2(z.re, count), scale_by_2(z.im, count)};
}

// `digits * 2^twos`, which has no end to its range.
template <class T>
struct Unbounded {
  T digits, twos;
  SINTER_FN T value() const { return scale_by_2(digits, twos); }
  SINTER_FN T over(Unbounded b) const { return scale_by_2(digits / b.digits, twos - b.twos); }
};

// `a * b + c * d`, of finite numbers.
template <class T>
SINTER_RARE_FN Unbounded<T> sum_of_products(T a, T b, T c, T d) {
  const Unbounded<T> p = {mantissa(a) * mantissa(b), exponent(a) + exponent(b)};
  const Unbounded<T> q = {mantissa(c) * mantissa(d), exponent(c) + exponent(d)};
  const T twos = p.digits == 0 ? q.twos : q.digits == 0 ? p.twos : maximum(p.twos, q.twos);
  return {scale_by_2(p.digits, p.twos - twos) + scale_by_2(q.digits, q.twos - twos), twos};
}

// `plain` is the product by the usual formula, which may have overflowed on the way.
template <class T>
SINTER_RARE_FN Complex<T> multiply_large(Complex<T> a, Complex<T> b, Complex<T> plain) {
  if (!isfinite(a) || !isfinite(b)) return plain;
  return {sum_of_products(a.re, b.re, -a.im, b.im).value(),
          sum_of_products(a.re, b.im, a.im, b.re).value()};
}

SINTER_COMPLEX_FN Complex<T> multiply(Complex<T> a, Complex<T> b) {
  const Complex<T> plain = {a.re * b.re - a.im * b.im, a.re * b.im + a.im * b.re};
  return isfinite(plain.re + plain.im) ? plain : multiply_large(a, b, plain);
}

SINTER_COMPLEX_FN Complex<T> chain(Complex<T> a, Complex<T> b) {
  const Complex<T> zero = {0, 0};
  return equal(a, zero) || equal(b, zero) ? zero : multiply(a, b);
}

SINTER_COMPLEX_FN Complex<T> square(Complex<T> z) { return multiply(z, z); }

// Whether a product or quotient of three such parts is sure to be zero or a normal number.
SINTER_COMPLEX_FN bool is_moderate(Complex<T> z) {
  constexpr T most = T(is_same<T, f32> ? 0x1p40 : 0x1p330);
  const auto holds = [&](T size) { return (size < most) & ((size > 1 / most) | (size == 0)); };
  return holds(fabs(z.re)) & holds(fabs(z.im));
}

template <class T>
SINTER_RARE_FN Complex<T> divide_extremes(Complex<T> a, Complex<T> b) {
  const Unbounded<T> norm = sum_of_products(b.re, b.re, b.im, b.im);
  return {sum_of_products(a.re, b.re, a.im, b.im).over(norm),
          sum_of_products(a.im, b.re, -a.re, b.im).over(norm)};
}

// Smith's method, which avoids squaring the divisor.
SINTER_COMPLEX_FN Complex<T> divide(Complex<T> a, Complex<T> b) {
  if (b.re == 0 && b.im == 0) return {a.re / fabs(b.re), a.im / fabs(b.re)};
  // A divisor on an axis takes one exact step, at any size.
  const bool is_risky = !(is_moderate(a) & is_moderate(b)) && b.re != 0 && b.im != 0;
  if (is_risky && isfinite(a) && isfinite(b)) return divide_extremes(a, b);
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
  const T large = larger_part(z);
  if (large == 0) return {0, 0};
  const Complex<T> w = {z.re / large, z.im / large};
  return {w.re / abs(w), w.im / abs(w)};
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

// `z * power(x)` for an exponential function, where the power alone may overflow but
// `power(step)` does not. Three steps take the least subnormal beyond the range.
template <class T, class Power>
SINTER_FN Complex<T> times_power(Complex<T> z, T x, T step, Power power) {
  for (int steps = 0; steps < 2 && x > step; ++steps, x -= step) z = scale(z, power(step));
  return scale(z, power(x));
}

SINTER_COMPLEX_FN Complex<T> times_exp(Complex<T> z, T x) {
  return times_power(z, x, T(is_same<T, f32> ? 80 : 704), [](T y) { return exp(y); });
}

// `z * exp(x) / 2`, for an `x` so large that this is `z * cosh(x)` and `z * sinh(x)`.
SINTER_COMPLEX_FN Complex<T> times_half_exp(Complex<T> z, T x) {
  const T first = minimum(x, T(64));
  return times_exp(scale(z, exp(first) / 2), x - first);
}

// The point of the unit circle at `angle`.
SINTER_COMPLEX_FN Complex<T> turn(T angle) { return {cos(angle), sin(angle)}; }

SINTER_COMPLEX_FN Complex<T> turn(DoubleWord<T> angle) {
  return multiply(turn(angle.high), turn(angle.low));
}

SINTER_COMPLEX_FN Complex<T> exp(Complex<T> z) {
  if (z.im == 0) return {exp(z.re), z.im};
  if (isinf(z.re) && !isfinite(z.im))
    return z.re < 0 ? Complex<T>{0, copysign(T(0), z.im)} : Complex<T>{z.re, z.im * 0};
  return times_exp(turn(z.im), z.re);
}

SINTER_COMPLEX_FN Complex<T> exp2(Complex<T> z) {
  if (z.im == 0) return {exp2(z.re), z.im};
  if (!isfinite(z.im)) return exp(z);
  return times_power(turn(DoubleWord<T>::ln2() * DoubleWord<T>{z.im}), z.re,
                     T(is_same<T, f32> ? 120 : 1000), [](T y) { return exp2(y); });
}

SINTER_COMPLEX_FN Complex<T> exp10(Complex<T> z) {
  if (z.im == 0) return {exp10(z.re), z.im};
  if (!isfinite(z.im)) return exp(z);
  const auto ln10 = DoubleWord<T>::of(2.302585092994046, -2.1707562233822494e-16);
  return times_power(turn(ln10 * DoubleWord<T>{z.im}), z.re, T(is_same<T, f32> ? 36 : 300),
                     [](T y) { return exp10(y); });
}

SINTER_COMPLEX_FN Complex<T> expm1(Complex<T> z) {
  const Complex<T> power = exp(z);
  if (!isfinite(z) || z.re > 1) return {power.re - 1, power.im};
  return {expm1(z.re) * cos(z.im) - 2 * square(sin(z.im / 2)), power.im};
}

// `abs(z)^2 + term`, rounded once however much cancels.
SINTER_COMPLEX_FN T norm_plus(Complex<T> z, T term) {
  using Wide = DoubleWord<T>;
  return (Wide::product(z.re, z.re) + Wide{term} + Wide::product(z.im, z.im)).high;
}

// `log(abs(z))`.
SINTER_COMPLEX_FN T log_abs(Complex<T> z) {
  const T large = larger_part(z);
  const T small = minimum(fabs(z.re), fabs(z.im));
  if (large == 0 || !isfinite(z)) return log(abs(z));
  if (large > T(0.5) && large < 1) return log1p(norm_plus(Complex<T>{large, small}, T(-1))) / 2;
  return log(large) + log1p(square(small / large)) / 2;
}

SINTER_COMPLEX_FN Complex<T> log(Complex<T> z) { return {log_abs(z), atan2(z.im, z.re)}; }

SINTER_COMPLEX_FN Complex<T> log2(Complex<T> z) { return scale(log(z), T(1.4426950408889634)); }

SINTER_COMPLEX_FN Complex<T> log10(Complex<T> z) { return scale(log(z), T(0.4342944819032518)); }

SINTER_COMPLEX_FN Complex<T> log1p(Complex<T> z) {
  const Complex<T> shifted = {1 + z.re, z.im};
  if (!(z.re > T(-0.5) && larger_part(z) < 2)) return log(shifted);
  return {log1p(norm_plus(z, 2 * z.re)) / 2, atan2(shifted.im, shifted.re)};
}

// For a `count` from 1 up.
SINTER_COMPLEX_FN Complex<T> repeated_product(Complex<T> z, int count) {
  for (; count % 2 == 0; count /= 2) z = square(z);
  Complex<T> power = z;
  while ((count /= 2) != 0) {
    z = square(z);
    if (count % 2 != 0) power = multiply(power, z);
  }
  return power;
}

// The power of two that leaves the larger part of `z` from 0.6 to 1.2.
SINTER_COMPLEX_FN T twos_in(Complex<T> z) {
  return exponent(larger_part(z)) - T(mantissa(larger_part(z)) < T(0.6));
}

// For an exponent below 100 in size, to which no number near 1 overflows.
template <class T>
SINTER_RARE_FN Complex<T> whole_power(Complex<T> z, int exponent) {
  const Complex<T> plain = repeated_product(z, abs(exponent));
  const bool is_in_range = isfinite(plain) && larger_part(plain) > T(0x1p-100);
  if (is_in_range || !isfinite(z)) return exponent < 0 ? reciprocal(plain) : plain;
  const T twos = twos_in(z);
  const Complex<T> digits = repeated_product(scale_by_2(z, -twos), abs(exponent));
  if (exponent < 0) return scale_by_2(reciprocal(digits), twos * T(exponent));
  // The scaling may have lost a small part that `plain` still has.
  const Complex<T> power = scale_by_2(digits, twos * T(exponent));
  return {isfinite(plain.re) ? plain.re : power.re, isfinite(plain.im) ? plain.im : power.im};
}

// `a * b` as C has it: an infinity, even with a NaN for its other part, stays one.
SINTER_COMPLEX_FN Complex<T> multiply_infinities(Complex<T> a, Complex<T> b) {
  const Complex<T> plain = multiply(a, b);
  if (!isnan(plain.re) || !isnan(plain.im) || !(isinf(a) || isinf(b))) return plain;
  const auto direction = [](Complex<T> z) {
    const auto part = [&](T x) { return isinf(x) ? sign(x) : isinf(z) || isnan(x) ? T(0) : x; };
    return Complex<T>{part(z.re), part(z.im)};
  };
  return scale(multiply(direction(a), direction(b)), infinity<T>());
}

// `exp(exponent * log(base))`. That would magnify the rounding of a large logarithm.
template <class T>
SINTER_RARE_FN Complex<T> general_power(Complex<T> base, Complex<T> exponent) {
  using Wide = DoubleWord<T>;
  const T twos = twos_in(base);
  const Wide length = Wide::ln2() * Wide{twos} + Wide{log_abs(scale_by_2(base, -twos))};
  const T angle = atan2(base.im, base.re);
  const Wide growth = length * Wide{exponent.re} + Wide::product(-angle, exponent.im);
  const Wide phase = length * Wide{exponent.im} + Wide::product(angle, exponent.re);
  if (!(fabs(growth.high) < 2000) || !isfinite(phase.high))
    return exp(multiply_infinities(exponent, log(base)));
  const Complex<T> power = times_exp(scale(turn(phase), 1 + growth.low), growth.high);
  return {power.re, phase.high == 0 ? length.high * exponent.im + angle * exponent.re : power.im};
}

SINTER_COMPLEX_FN Complex<T> pow(Complex<T> base, Complex<T> exponent) {
  if (exponent.re == 0 && exponent.im == 0) return {1, 0};
  if (base.re == 0 && base.im == 0) return exponent.re > 0 ? Complex<T>{0, 0} : reciprocal(base);
  const bool is_whole = exponent.im == 0 && exponent.re == rint(exponent.re);
  return is_whole && fabs(exponent.re) < 100 ? whole_power(base, int(exponent.re))
                                             : general_power(base, exponent);
}

// `cosh(x) * z.re + i * sinh(x) * z.im`.
SINTER_COMPLEX_FN Complex<T> times_hyperbolas(Complex<T> z, T x) {
  if (fabs(x) > 20) return times_half_exp(x > 0 ? z : conj(z), fabs(x));
  return {cosh(x) * z.re, sinh(x) * z.im};
}

SINTER_COMPLEX_FN Complex<T> sinh(Complex<T> z) {
  if (z.im == 0) return {sinh(z.re), z.im};
  if (!isfinite(z.im) && (z.re == 0 || isinf(z.re))) return {z.re, not_a_number<T>()};
  const Complex<T> exchanged = times_hyperbolas(Complex<T>{sin(z.im), cos(z.im)}, z.re);
  return {exchanged.im, exchanged.re};
}

SINTER_COMPLEX_FN Complex<T> cosh(Complex<T> z) {
  if (z.im == 0) return {cosh(z.re), z.im * copysign(T(1), z.re)};
  if (!isfinite(z.im) && z.re == 0) return {not_a_number<T>(), 0};
  if (!isfinite(z.im) && isinf(z.re)) return {infinity<T>(), not_a_number<T>()};
  return times_hyperbolas(turn(z.im), z.re);
}

SINTER_COMPLEX_FN Complex<T> tanh(Complex<T> z) {
  if (z.im == 0) return {tanh(z.re), z.im};
  if (!isfinite(z.im) && isinf(z.re)) return {sign(z.re), copysign(T(0), z.im)};
  if (!isfinite(z.im)) return {z.re == 0 ? z.re : not_a_number<T>(), not_a_number<T>()};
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

// `sin(pi * z) / (pi * z)`.
SINTER_COMPLEX_FN Complex<T> sinc(Complex<T> z) {
  if (larger_part(z) < T(0x1p-30)) return {1, T(-3.289868133696453) * z.re * z.im};  // −π² / 3.
  const auto pi = DoubleWord<T>::of(3.141592653589793, 1.2246467991473532e-16);
  // Taking out the half turns first is exact, and keeps the error small near each zero.
  const T whole = rint(z.re);
  const T angle = pi.high * (z.re - whole);
  const T factor = (2 * rint(whole / 2) == whole ? 1 : -1) / pi.high;
  const Complex<T> wave = {factor * sin(angle), factor * cos(angle)};
  const DoubleWord<T> height = pi * DoubleWord<T>{minimum(fabs(z.im), T(1000))};
  const Complex<T> rising = scale(z.im < 0 ? conj(wave) : wave, 1 + height.low);
  if (!(height.high > 20)) return divide(times_hyperbolas(rising, height.high), z);
  // The quotient may fit where the sine does not.
  return times_exp(divide(times_half_exp(rising, T(20)), z), height.high - 20);
}

// Whether 1 is nothing beside `z`, so that an inverse sine or cosine is a logarithm of `2 * z`.
SINTER_COMPLEX_FN bool is_far(Complex<T> z) { return fabs(z.re) > T(1e9) || fabs(z.im) > T(1e9); }

SINTER_COMPLEX_FN T log_of_twice(Complex<T> z) { return log_abs(z) + DoubleWord<T>::ln2().high; }

// The inverse functions follow Kahan, "Branch Cuts for Complex Elementary Functions" (1987).
SINTER_COMPLEX_FN Complex<T> asin(Complex<T> z) {
  if (is_far(z)) return {atan2(z.re, fabs(z.im)), copysign(log_of_twice(z), z.im)};
  if (z.re == 0 && isnan(z.im)) return z;
  const Complex<T> below = sqrt(Complex<T>{1 - z.re, -z.im});
  const Complex<T> above = sqrt(Complex<T>{1 + z.re, z.im});
  return {atan2(z.re, multiply(below, above).re), asinh(multiply(conj(below), above).im)};
}

SINTER_COMPLEX_FN Complex<T> acos(Complex<T> z) {
  if (is_far(z)) return {atan2(fabs(z.im), z.re), -copysign(log_of_twice(z), z.im)};
  if (z.re == 0 && isnan(z.im)) return {T(1.5707963267948966), z.im};
  const Complex<T> below = sqrt(Complex<T>{1 - z.re, -z.im});
  const Complex<T> above = sqrt(Complex<T>{1 + z.re, z.im});
  return {2 * atan2(below.re, above.re), asinh(multiply(conj(above), below).im)};
}

SINTER_COMPLEX_FN Complex<T> acosh(Complex<T> z) {
  const Complex<T> angle = acos(z);
  return {fabs(angle.im), isnan(z.im) ? angle.re : copysign(angle.re, z.im)};
}

SINTER_COMPLEX_FN Complex<T> atanh(Complex<T> z) {
  const T right_angle = isnan(z.im) ? z.im : copysign(T(1.5707963267948966), z.im);
  if (isinf(z) || (z.re == 0 && isnan(z.im))) return {copysign(T(0), z.re), right_angle};
  if (abs(z) > T(1e18)) return {reciprocal(z).re, right_angle};
  const T x = fabs(z.re);
  // Only at 1 can the square of the distance to the pole underflow.
  const T stretch = x == 1 && fabs(z.im) < T(1e-9)
                        ? (DoubleWord<T>::ln2().high - log(fabs(z.im))) / 2
                        : log1p(4 * x / (square(1 - x) + square(z.im))) / 4;
  return {copysign(stretch, z.re), atan2(2 * z.im, (1 - x) * (1 + x) - square(z.im)) / 2};
}

SINTER_COMPLEX_FN Complex<T> asinh(Complex<T> z) { return over_i(asin(times_i(z))); }
SINTER_COMPLEX_FN Complex<T> atan(Complex<T> z) { return over_i(atanh(times_i(z))); }

}  // namespace sinter::scalar
