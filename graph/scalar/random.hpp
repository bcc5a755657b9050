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

}  // namespace sinter::scalar
