// Random bits, and the ops that shape them.
#pragma once

#include "graph/scalar/real.hpp"

namespace sinter::scalar {

// The four words that one counter gives, as elements of 32 or 64 bits.
struct RandomBlock {
  u32 words[4];

  template <class T>
  SINTER_FN T element(int place) const {
    if constexpr (sizeof(T) == 4) {
      return place < 2 ? (place == 0 ? words[0] : words[1]) : (place == 2 ? words[2] : words[3]);
    } else {
      return place == 0 ? u64(words[1]) << 32 | words[0] : u64(words[3]) << 32 | words[2];
    }
  }
};

// To the GPU's assembler a round key looks free, so it would work each out again for every block,
// in a fifth of all the instructions. Adding a zero that it cannot see makes it keep them:
// no grid of ours has a third axis.
SINTER_FN u32 kept(u32 round_key) {
#ifdef __CUDA_ARCH__
  return round_key + blockIdx.z;
#else
  return round_key;
#endif
}

// Philox4x32-10, of Salmon and others, "Parallel Random Numbers: As Easy as 1, 2, 3" (2011). The
// counter is `block` and then `stream`, low words first.
SINTER_FN RandomBlock philox(u64 key, u64 stream, u64 block) {
  u32 a = u32(block), b = u32(block >> 32), c = u32(stream), d = u32(stream >> 32);
#ifdef __CUDA_ARCH__
#pragma unroll
#elif !defined(__clang__)
#pragma GCC unroll 10
#endif
  for (u32 round = 0; round < 10; ++round) {
    const u64 first = u64(a) * 0xD2511F53U;
    const u64 second = u64(c) * 0xCD9E8D57U;
    a = u32(second >> 32) ^ b ^ kept(u32(key) + round * 0x9E3779B9U);
    b = u32(second);
    c = u32(first >> 32) ^ d ^ kept(u32(key >> 32) + round * 0xBB67AE85U);
    d = u32(first);
  }
  return {{a, b, c, d}};
}

// The element at `position` of a stream.
template <class T>
SINTER_FN T draw(u64 key, u64 stream, u64 position) {
  constexpr u64 in_block = sizeof(RandomBlock) / sizeof(T);
  return philox(key, stream, position / in_block).element<T>(int(position % in_block));
}

// The upper half of the product of two numbers, taken as unsigned.
template <class T>
SINTER_FN T high_product(T a, T b) {
  if constexpr (sizeof(T) < 8) {
    constexpr u64 mask = (1ULL << 8 * sizeof(T)) - 1;
    return T((u64(a) & mask) * (u64(b) & mask) >> 8 * sizeof(T));
  } else {
#ifdef __CUDA_ARCH__
    return T(__umul64hi(a, b));
#else
    return T(__uint128_t(u64(a)) * u64(b) >> 64);
#endif
  }
}

// The inverse of the standard normal distribution function, for `p` in (0, 1).
#ifdef __CUDA_ARCH__
SINTER_FN f32 probit(f32 p) { return ::normcdfinvf(p); }
SINTER_FN f64 probit(f64 p) { return ::normcdfinv(p); }
#else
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
SINTER_FN T probit(T p) {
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
#endif

}  // namespace sinter::scalar
