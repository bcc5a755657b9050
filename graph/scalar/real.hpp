// Each elementwise op on booleans, integers and floats, under its name in the op table.
#pragma once

#include "graph/scalar/types.hpp"

namespace sinter::scalar {

#define SINTER_LIBM_1(name)                          \
  SINTER_FN f32 name(f32 a) { return ::name##f(a); } \
  SINTER_FN f64 name(f64 a) { return ::name(a); }
#define SINTER_LIBM_2(name)                                    \
  SINTER_FN f32 name(f32 a, f32 b) { return ::name##f(a, b); } \
  SINTER_FN f64 name(f64 a, f64 b) { return ::name(a, b); }
// clang-format off
SINTER_LIBM_1(fabs) SINTER_LIBM_1(sqrt) SINTER_LIBM_1(cbrt) SINTER_LIBM_1(erf) SINTER_LIBM_1(erfc)
SINTER_LIBM_1(exp) SINTER_LIBM_1(exp2) SINTER_LIBM_1(exp10) SINTER_LIBM_1(expm1)
SINTER_LIBM_1(log) SINTER_LIBM_1(log2) SINTER_LIBM_1(log10) SINTER_LIBM_1(log1p)
SINTER_LIBM_1(sin) SINTER_LIBM_1(cos) SINTER_LIBM_1(tan)
SINTER_LIBM_1(asin) SINTER_LIBM_1(acos) SINTER_LIBM_1(atan)
SINTER_LIBM_1(sinh) SINTER_LIBM_1(cosh) SINTER_LIBM_1(tanh)
SINTER_LIBM_1(asinh) SINTER_LIBM_1(acosh) SINTER_LIBM_1(atanh)
SINTER_LIBM_1(floor) SINTER_LIBM_1(ceil) SINTER_LIBM_1(trunc) SINTER_LIBM_1(rint)
SINTER_LIBM_2(fmod) SINTER_LIBM_2(atan2)
SINTER_LIBM_2(copysign) SINTER_LIBM_2(nextafter)

// `product_rest` is what rounding takes from `a * b`.
SINTER_FN f64 product_rest(f64 a, f64 b) { return ::fma(a, b, -(a * b)); }

#ifdef __CUDA_ARCH__
SINTER_FN f32 product_rest(f32 a, f32 b) { return ::fmaf(a, b, -(a * b)); }
SINTER_LIBM_1(rsqrt)
// Fast math turns `powf` into `exp2(b * log2(a))`, which is NaN for a negative base and for 0^0.
extern /* in libdevice */ "C" __device__ f32 __nv_powf(f32, f32);
SINTER_FN f32 pow(f32 a, f32 b) { return __nv_powf(a, b); }
SINTER_FN f64 pow(f64 a, f64 b) { return ::pow(a, b); }
#else
SINTER_FN f32 product_rest(f32 a, f32 b) { return f32(f64(a) * b - f64(a * b)); }  // It vectorises.
template <class T> SINTER_FN T rsqrt(T a) { return 1 / sqrt(a); }
SINTER_LIBM_2(pow)
#endif

// Whether a power that is not whole is NaN. Those of −0 and −infinity are not.
template <class T> SINTER_FN bool lacks_root(T a) { return (a < 0) & (a > lowest<T>()); }

// That of a subnormal overflows anyway, so the GPU need not tell one from zero.
template <class T> SINTER_FN T rsqrt_cubed(T a) {
  T root = rsqrt(a);
#ifdef __CUDA_ARCH__
  if constexpr (is_same<T, f32>) asm("rsqrt.approx.ftz.f32 %0, %1;" : "=f"(root) : "f"(a));
#endif
  return root * root * root;
}

// An error of an ulp must not turn the largest finite number into infinity.
template <class T> SINTER_FN T hypot(T a, T b) {
  if (fabs(b) < fabs(a) * T(0x1p-30)) return fabs(a);
  if (fabs(a) < fabs(b) * T(0x1p-30)) return fabs(b);
  if constexpr (is_same<T, f32>) return ::hypotf(a, b);
  else return ::hypot(a, b);
}

// Signed overflow is undefined in C++, so integers do their arithmetic unsigned, and wrap.
template <class T> SINTER_FN auto wrapping(T a) {
  if constexpr (is_float<T>) return a;
  else if constexpr (sizeof(T) == 8) return u64(a);
  else return u32(a);
}

template <class T> SINTER_FN T copy(T a) { return a; }
template <class T> SINTER_FN T select(bool condition, T a, T b) { return condition ? a : b; }

template <class T> SINTER_FN T add(T a, T b) { return T(wrapping(a) + wrapping(b)); }
template <class T> SINTER_FN T subtract(T a, T b) { return T(wrapping(a) - wrapping(b)); }
template <class T> SINTER_FN T multiply(T a, T b) { return T(wrapping(a) * wrapping(b)); }
SINTER_FN bool multiply(bool a, bool b) { return a && b; }
// The product in the chain rule, where 0 times anything is 0.
template <class T> SINTER_FN T chain(T a, T b) { return (a == 0) | (b == 0) ? T(0) : a * b; }
template <class T> SINTER_FN T divide(T a, T b) { return a / b; }
template <class T> SINTER_FN T negate(T a) {
  auto negated = -wrapping(a);
#ifdef __CUDA_ARCH__
  // In 16 bits, ptxas 13.0 lets -(-32768) be 32768 for whatever widens it next.
  if constexpr (sizeof(T) < 4) asm("neg.s32 %0, %1;" : "=r"(negated) : "r"(wrapping(a)));
#endif
  return T(negated);
}
template <class T> SINTER_FN T square(T a) { return multiply(a, a); }

template <class T> SINTER_FN bool equal(T a, T b) { return a == b; }
template <class T> SINTER_FN bool not_equal(T a, T b) { return a != b; }
template <class T> SINTER_FN bool less(T a, T b) { return a < b; }
template <class T> SINTER_FN bool less_equal(T a, T b) { return a <= b; }
template <class T> SINTER_FN bool isnan(T a) { return a != a; }
template <class T> SINTER_FN bool isinf(T a) { return fabs(a) == infinity<T>(); }
template <class T> SINTER_FN bool isfinite(T a) { return fabs(a) < infinity<T>(); }
template <class T> SINTER_FN bool signbit(T a) { return copysign(T(1), a) < 0; }
template <class T> SINTER_FN T maximum(T a, T b) { return a > b || a != a ? a : b; }
template <class T> SINTER_FN T minimum(T a, T b) { return a < b || a != a ? a : b; }
template <class T> SINTER_FN T round(T a) { return rint(a); }

template <class T> SINTER_FN T bitwise_and(T a, T b) { return T(a & b); }
template <class T> SINTER_FN T bitwise_or(T a, T b) { return T(a | b); }
template <class T> SINTER_FN T bitwise_xor(T a, T b) { return T(a ^ b); }
template <class T> SINTER_FN T invert(T a) { return T(~a); }
SINTER_FN bool invert(bool a) { return !a; }
// clang-format on

template <class T>
SINTER_FN bool is_negative(T a) {
  if constexpr (is_signed<T> || is_float<T>) {
    return a < 0;
  } else {
    return false;
  }
}

template <class T>
SINTER_FN T abs(T a) {
  if constexpr (is_float<T>) {
    return fabs(a);
  } else if constexpr (is_signed<T>) {
    return a < 0 ? negate(a) : a;
  } else {
    return a;
  }
}

template <class T>
SINTER_FN T sign(T a) {
  return isnan(a) ? a : T(int(a > 0) - int(is_negative(a)));
}

template <class T>
SINTER_FN T reciprocal(T a) {
  if constexpr (is_float<T>) {
    return 1 / a;
  } else {
    return abs(a) == 1 ? a : T(0);
  }
}

// `count` is a whole number that an int holds.
SINTER_FN f32 scale_by_2(f32 a, f32 count) { return ::ldexpf(a, int(count)); }
SINTER_FN f64 scale_by_2(f64 a, f64 count) { return ::ldexp(a, int(count)); }

SINTER_FN f32 frexp(f32 a, int* power) { return ::frexpf(a, power); }
SINTER_FN f64 frexp(f64 a, int* power) { return ::frexp(a, power); }

template <class T>
SINTER_FN T mantissa(T a) {
  int power = 0;
  return frexp(a, &power);
}

template <class T>
SINTER_FN T exponent(T a) {
  int power = 0;
  frexp(a, &power);
  return isfinite(a) ? T(power) : T(0);
}

// A count that is negative or as large as the width shifts every bit out.
template <class T>
SINTER_FN T left_shift(T a, T count) {
  return u64(count) < 8 * sizeof(T) ? T(wrapping(a) << count) : T(0);
}

template <class T>
SINTER_FN T right_shift(T a, T count) {
  return u64(count) < 8 * sizeof(T) ? T(a >> count) : T(is_negative(a) ? -1 : 0);
}

// The hardware traps on a divisor of 0, and on -1 under the most negative integer, so those divide
// by 1 instead. Integer division avoids branches, over which NVRTC can take many seconds.
template <class T>
SINTER_FN T safe_divisor(T b) {
  return (b == 0) | (is_signed<T> & (b == T(-1))) ? T(1) : b;
}

template <class T>
SINTER_FN T fmod(T a, T b) {
  return T(a % safe_divisor(b));
}

// Whether truncating division, which left `rest`, rounded up.
template <class T>
SINTER_FN bool rounded_up(T rest, T b) {
  return (rest != 0) & (is_negative(rest) != is_negative(b));
}

template <class T>
SINTER_FN T remainder(T a, T b) {
  const T rest = fmod(a, b);
  if constexpr (is_float<T>) {
    return rest == 0 ? copysign(T(0), b) : rounded_up(rest, b) ? rest + b : rest;
  } else {
    return add(rest, multiply(b, T(rounded_up(rest, b))));
  }
}

template <class T>
SINTER_FN T floor_divide(T a, T b) {
  if constexpr (is_float<T>) {
    if (b == 0) return a / b;
    // Flooring a / b would be wrong where that quotient rounds up to a whole number.
    const T rest = fmod(a, b);
    const T near = (a - rest) / b - T(rounded_up(rest, b));
    if (near == 0) return copysign(T(0), a / b);
    const T whole = floor(near);
    return near - whole > T(0.5) ? whole + 1 : whole;
  } else {
    const T divisor = safe_divisor(b);
    const T quotient = T(a / divisor - T(rounded_up(T(a % divisor), b)));
    return multiply(quotient, divisor == b ? T(1) : b);  // By 0 or -1, if it stood in for them.
  }
}

// A negative exponent gives the true power, truncated.
template <class T>
SINTER_FN T pow(T base, T exponent) {
  if (is_negative(exponent)) base = reciprocal(base);
  T power = 1;
  for (auto bits = wrapping(exponent); bits != 0; bits >>= 1) {
    if (bits & 1) power = multiply(power, base);
    base = square(base);
  }
  return power;
}

// A number in twice the precision of `T`, for where a rounding would be magnified. The algorithms
// are those of Joldes, Muller and Popescu, "Tight and rigorous error bounds for basic building
// blocks of double-word arithmetic" (2017).
template <class T>
struct DoubleWord {
  T high, low = 0;

  // The constant `nearest + rest`.
  static SINTER_FN DoubleWord of(f64 nearest, f64 rest) {
    return {T(nearest), T(nearest - f64(T(nearest)) + rest)};
  }
  static SINTER_FN DoubleWord ln2() { return of(0.6931471805599453, 2.3190468138462996e-17); }

  static SINTER_FN DoubleWord sum(T a, T b) {
    const T taken = (a + b) - a;
    return {a + b, (a - ((a + b) - taken)) + (b - taken)};
  }
  static SINTER_FN DoubleWord product(T a, T b) { return {a * b, product_rest(a, b)}; }

  SINTER_FN DoubleWord operator+(DoubleWord b) const {
    const DoubleWord highs = sum(high, b.high), lows = sum(low, b.low);
    const DoubleWord most = sum(highs.high, highs.low + lows.high);
    return sum(most.high, most.low + lows.low);
  }
  SINTER_FN DoubleWord operator*(DoubleWord b) const {
    return sum(high * b.high, product_rest(high, b.high) + (high * b.low + low * b.high));
  }
  SINTER_FN DoubleWord operator/(T b) const {
    const T near = high / b;
    return sum(near, ((*this + product(-near, b)).high) / b);
  }
};

// `exp(a) - less`, for a `less` of 0 or 1, by Taylor's series.
template <class T>
SINTER_RARE_FN DoubleWord<T> exp_minus(T a, T less) {
  using Wide = DoubleWord<T>;
  const T twos = rint(a / Wide::ln2().high);
  const Wide reduced = Wide{a} + Wide::ln2() * Wide{-twos};
  Wide series = {0};
  for (T n = 3 * sizeof(T); n > 0; --n) series = (series + Wide{1}) * (reduced / n);
  const T power = scale_by_2(T(1), twos);
  return series * Wide{power} + Wide::sum(power, -less);
}

// `log(exp(a) + exp(b))`, where that sum is near 1 and `a` is the larger. A `b` of −infinity is
// quick, and so marks the elements that need no such care.
template <class T>
SINTER_FN T log_near_1(T a, T b) {
  return b > lowest<T>() ? log1p((exp_minus(a, T(1)) + exp_minus(b, T(0))).high) : a;
}

}  // namespace sinter::scalar
