// Element types and conversions. Everything in this folder is compiled twice: by the host compiler
// for the CPU back end, and by NVRTC, without its #include lines, as the prelude of each kernel.
#pragma once

#ifdef __CUDACC__
#define SINTER_FN __device__ __forceinline__
#define SINTER_RARE_FN __device__ __noinline__  // For a long path that few elements take.
#else
#include <cmath>
#define SINTER_FN __attribute__((always_inline)) inline
#define SINTER_RARE_FN __attribute__((noinline))
#endif

namespace sinter::scalar {

using i8 = signed char;
using i16 = short;
using i32 = int;
using i64 = long long;
using u8 = unsigned char;
using u16 = unsigned short;
using u32 = unsigned;
using u64 = unsigned long long;
using f32 = float;
using f64 = double;
// Half types are only stored and converted. Their arithmetic is done in f32.
struct f16 {
  u16 bits;
};
struct bf16 {
  u16 bits;
};
template <class T>
struct alignas(2 * sizeof(T)) Complex {
  T re, im;
};
using c64 = Complex<f32>;
using c128 = Complex<f64>;

template <class A, class B>
inline constexpr bool is_same = false;
template <class T>
inline constexpr bool is_same<T, T> = true;
template <class T>
inline constexpr bool is_bool = is_same<T, bool>;
template <class T>
inline constexpr bool is_signed =
    is_same<T, i8> || is_same<T, i16> || is_same<T, i32> || is_same<T, i64>;
template <class T>
inline constexpr bool is_half = is_same<T, f16> || is_same<T, bf16>;
template <class T>
inline constexpr bool is_float = is_same<T, f32> || is_same<T, f64>;
template <class T>
inline constexpr bool is_complex = is_same<T, c64> || is_same<T, c128>;

template <class To, class From>
SINTER_FN To bit_cast(From from) {
  union {
    From from;
    To to;
  } both = {from};
  return both.to;
}

template <class T>
SINTER_FN T infinity() {
  return T(bit_cast<f32>(0x7f800000U));
}

template <class T>
SINTER_FN T not_a_number() {
  return T(bit_cast<f32>(0x7fc00000U));
}

// The extremes of a type's order, which for floats are the infinities.
template <class T>
SINTER_FN T highest() {
  if constexpr (is_complex<T>) {
    return {infinity<f32>(), infinity<f32>()};
  } else if constexpr (is_float<T>) {
    return infinity<T>();
  } else {
    return T(~0ULL >> (64 - 8 * sizeof(T) + (is_signed<T> ? 1 : 0)));
  }
}

template <class T>
SINTER_FN T lowest() {
  if constexpr (is_complex<T>) {
    return {-infinity<f32>(), -infinity<f32>()};
  } else if constexpr (is_float<T>) {
    return -infinity<T>();
  } else if constexpr (is_signed<T>) {
    return T(-highest<T>() - 1);
  } else {
    return T(0);
  }
}

SINTER_FN f32 widen(bf16 x) { return bit_cast<f32>(u32(x.bits) << 16); }

SINTER_FN f32 widen(f16 x) {
#ifdef __CUDA_ARCH__
  f32 wide;
  asm("cvt.f32.f16 %0, %1;" : "=f"(wide) : "h"(x.bits));
  return wide;
#else
  const u32 magnitude = x.bits & 0x7fffU;
  const u32 subnormal = bit_cast<u32>(f32(i32(magnitude)) * 0x1p-24F);
  const u32 rebias = magnitude >= 0x7c00U ? 0x70000000U : 0x38000000U;
  const u32 wide = magnitude < 0x400U ? subnormal : (magnitude << 13) + rebias;
  return bit_cast<f32>(wide | (u32(x.bits & 0x8000U) << 16));
#endif
}

SINTER_FN bf16 to_bf16(f32 x) {
#if defined(__CUDA_ARCH__) && __CUDA_ARCH__ >= 800
  u32 pair;  // Converting a pair is faster than converting one.
  asm("cvt.rn.bf16x2.f32 %0, %1, %2;" : "=r"(pair) : "f"(0.0F), "f"(x));
  return {u16(pair)};
#else
  const u32 bits = bit_cast<u32>(x);
  return {u16(x != x ? 0x7fffU : (bits + 0x7fffU + ((bits >> 16) & 1U)) >> 16)};
#endif
}

SINTER_FN f16 to_f16(f32 x) {
#ifdef __CUDA_ARCH__
  u16 bits;
  asm("cvt.rn.f16.f32 %0, %1;" : "=h"(bits) : "f"(x));
  return {bits};
#else
  const u32 bits = bit_cast<u32>(x);
  const u32 magnitude = bits & 0x7fffffffU;
  // Adding one half leaves the rounded subnormal in the low bits.
  const u32 subnormal = bit_cast<u32>(bit_cast<f32>(magnitude) + 0.5F) - 0x3f000000U;
  const u32 normal = (magnitude - 0x38000000U + 0xfffU + ((magnitude >> 13) & 1U)) >> 13;
  const u32 finite = magnitude < 0x38800000U ? subnormal : normal;
  const u32 beyond = magnitude > 0x7f800000U ? 0x7e00U : 0x7c00U;
  return {u16((magnitude >= 0x47800000U ? beyond : finite) | ((bits >> 16) & 0x8000U))};
#endif
}

// Narrows so that a second rounding, to a half type, gives what one direct rounding would.
SINTER_FN f32 round_to_odd(f64 x) {
  const f32 nearest = f32(x);
  if (f64(nearest) == x || x != x) return nearest;
  const bool overshot = (f64(nearest) > x) == (x > 0);
  return bit_cast<f32>((bit_cast<u32>(nearest) - (overshot ? 1U : 0U)) | 1U);
}

// Likewise for an integer, which f64 alone would round once too often if it has over 53 bits.
template <class T>
SINTER_FN f32 round_to_odd(T x) {
  if constexpr (sizeof(T) == 8) {
    if (::fabs(f64(x)) >= 0x1p53 && (x & 0x7ff) != 0) x = (x & ~T(0x7ff)) | 0x800;
  }
  return round_to_odd(f64(x));
}

// C++ leaves NaN and values out of range undefined. Here NaN gives 0 and the rest saturate.
template <class To, class From>
SINTER_FN To saturate(From x) {
  if (x != x) return 0;
  if (x >= From(highest<To>())) return highest<To>();
  return x <= From(lowest<To>()) ? lowest<To>() : To(x);
}

template <class To, class From>
SINTER_FN To cast(From x) {
  if constexpr (is_same<To, From>) {
    return x;
  } else if constexpr (is_half<From>) {
    return cast<To>(widen(x));
  } else if constexpr (is_complex<From> && is_complex<To>) {
    return {decltype(To::re)(x.re), decltype(To::re)(x.im)};
  } else if constexpr (is_complex<From> && is_bool<To>) {
    return x.re != 0 || x.im != 0;
  } else if constexpr (is_complex<From>) {
    return cast<To>(x.re);
  } else if constexpr (is_complex<To>) {
    return {decltype(To::re)(x), 0};
  } else if constexpr (is_half<To>) {
    if constexpr (sizeof(From) >= 4 && !is_same<From, f32>) {
      return cast<To>(round_to_odd(x));
    } else if constexpr (is_same<To, f16>) {
      return to_f16(f32(x));
    } else {
      return to_bf16(f32(x));
    }
  } else if constexpr (!is_float<From> || is_float<To> || is_bool<To>) {
    return To(x);
  } else if constexpr (is_same<To, u64>) {
    return x < 0 ? u64(saturate<i64>(x)) : saturate<u64>(x);
  } else if constexpr (sizeof(To) < 4 || is_same<To, i32>) {
    return To(saturate<i32>(x));
  } else {
    return To(saturate<i64>(x));
  }
}

}  // namespace sinter::scalar
