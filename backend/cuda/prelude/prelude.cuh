// What every generated kernel needs beyond scalar arithmetic: chunks and coordinates. The .cuh
// files are never compiled by themselves, only as part of a kernel's source.

namespace sinter::scalar {

#define SINTER_UNROLL _Pragma("unroll")
#define SINTER_NO_UNROLL _Pragma("unroll 1")  // For loops whose size would cost compile time.

SINTER_FN f32 multiply_add(f32 a, f32 b, f32 c) { return ::fmaf(a, b, c); }
SINTER_FN f64 multiply_add(f64 a, f64 b, f64 c) { return ::fma(a, b, c); }

template <class T>
SINTER_FN Complex<T> multiply_add(Complex<T> a, Complex<T> b, Complex<T> c) {
  return {multiply_add(-a.im, b.im, multiply_add(a.re, b.re, c.re)),
          multiply_add(a.im, b.re, multiply_add(a.re, b.im, c.im))};
}

// Narrows and widens again in one instruction.
SINTER_FN f32 round_to_bf16(f32 x) {
#if defined(__CUDA_ARCH__) && __CUDA_ARCH__ >= 800
  u32 pair;
  asm("cvt.rn.bf16x2.f32 %0, %1, %2;" : "=r"(pair) : "f"(x), "f"(0.0F));
  return bit_cast<f32>(pair);
#else
  return widen(to_bf16(x));
#endif
}

// The elements that one thread handles together.
template <class T, int lanes>
struct Chunk {
  T lane[lanes];
  SINTER_FN T& operator[](int l) { return lane[l]; }
  SINTER_FN const T& operator[](int l) const { return lane[l]; }
};

template <int bytes>
struct alignas(bytes < 16 ? bytes : 16) Bits {
  u32 word[bytes / 4];
};
template <>
struct Bits<2> {
  u16 word[1];
};
template <>
struct Bits<1> {
  u8 word[1];
};

// A chunk as a vector load delivers it. Narrow elements stay in their words until they are used,
// since unpacking them would wait for the load.
template <class T, int lanes>
struct Vector {
  Bits<lanes * sizeof(T)> bits;
  SINTER_FN T operator[](int l) const {
    if constexpr (sizeof(T) < 4) {
      return bit_cast<T>(u32(bits.word[l * sizeof(T) / 4]) >> (l * sizeof(T) % 4 * 8));
    } else {
      return bit_cast<Chunk<T, lanes>>(bits)[l];
    }
  }
};

template <int lanes, class T>
SINTER_FN Vector<T, lanes> load_vector(const T* from) {
  return {*reinterpret_cast<const Bits<lanes * sizeof(T)>*>(from)};
}

template <int lanes, class T>
SINTER_FN void store_vector(T* to, Chunk<T, lanes> chunk) {
  *reinterpret_cast<Bits<lanes * sizeof(T)>*>(to) = bit_cast<Bits<lanes * sizeof(T)>>(chunk);
}

// Likewise, but telling the cache to drop these bytes before others.
template <int lanes, class T>
SINTER_FN Vector<T, lanes> load_last(const T* from) {
#ifdef __CUDA_ARCH__
  if constexpr (lanes * sizeof(T) == 16) {
    return bit_cast<Vector<T, lanes>>(__ldcs(reinterpret_cast<const uint4*>(from)));
  }
#endif
  return load_vector<lanes>(from);
}

template <int lanes, class T>
SINTER_FN void store_last(T* to, Chunk<T, lanes> chunk) {
#ifdef __CUDA_ARCH__
  if constexpr (lanes * sizeof(T) == 16) {
    return __stcs(reinterpret_cast<uint4*>(to), bit_cast<uint4>(chunk));
  }
#endif
  store_vector(to, chunk);
}

template <int lanes, class T>
SINTER_FN Vector<T, lanes> as_vector(Chunk<T, lanes> chunk) {
  return {bit_cast<Bits<lanes * sizeof(T)>>(chunk)};
}

// Which lanes of a chunk, `gap` elements apart, lie inside their axis.
template <int gap, class Index>
struct Valid {
  Index first, end;  // Of the axis, measured from the chunk's start.
  SINTER_FN bool has(int l) const { return (l * gap >= first) & (l * gap < end); }
  SINTER_FN bool has_all(int lanes) const { return (first <= 0) & ((lanes - 1) * gap < end); }
};

struct AllValid {
  SINTER_FN bool has(int) const { return true; }
};

template <int lanes, class T, class Index, class Lanes = AllValid>
SINTER_FN Chunk<T, lanes> load_strided(const T* from, Index stride, Lanes valid = {}) {
  Chunk<T, lanes> chunk = {};
  SINTER_UNROLL for (int l = 0; l < lanes; ++l) {
    if (valid.has(l)) chunk[l] = from[l * stride];
  }
  return chunk;
}

template <int lanes, class T, class Index, class Lanes = AllValid>
SINTER_FN void store_strided(T* to, Chunk<T, lanes> chunk, Index stride, Lanes valid = {}) {
  SINTER_UNROLL for (int l = 0; l < lanes; ++l) {
    if (valid.has(l)) to[l * stride] = chunk[l];
  }
}

template <int lanes, class T, class Index>
SINTER_FN void prefetch(const T* from, Index stride) {
#ifdef __CUDA_ARCH__
  SINTER_UNROLL for (int l = 0; l < lanes; ++l) {
    asm volatile("prefetch.global.L2 [%0];" : : "l"(from + l * stride));
  }
#endif
}

// From sm_90 on, a kernel is launched while the one before it still runs. It lets the next do the
// same, and touches no memory until the one before has ended.
SINTER_FN void let_next_start() {
#if defined(__CUDA_ARCH__) && __CUDA_ARCH__ >= 900
  asm volatile("griddepcontrol.launch_dependents;");
#endif
}

SINTER_FN void await_previous() {
#if defined(__CUDA_ARCH__) && __CUDA_ARCH__ >= 900
  asm volatile("griddepcontrol.wait;" : : : "memory");
#endif
}

// Meanwhile it may ask the cache for these bytes, since the cache never holds a stale one.
SINTER_FN void prefetch_bytes(const void* first, i64 bytes) {
#if defined(__CUDA_ARCH__) && __CUDA_ARCH__ >= 900
  const u64 start = u64(first) & ~15ULL, end = (u64(first) + bytes + 15) & ~15ULL;
  if (bytes > 0)
    asm volatile("cp.async.bulk.prefetch.L2.global [%0], %1;"
                 :
                 : "l"(start), "r"(u32(end - start)));
#endif
}

// The blocks take equal shares of an array, in order.
SINTER_FN void prefetch_share(const void* array, i32 bytes, i32 share, i32 block) {
  const i64 start = i64(block) * share;
  if (start < bytes)
    prefetch_bytes(static_cast<const u8*>(array) + start, minimum(bytes - i32(start), share));
}

// An extent to divide by. The host works out the multiplication that replaces a 32-bit division.
template <class Index>
struct Divisor;
template <>
struct Divisor<i32> {
  i32 extent;
  u32 multiplier, shift;
  SINTER_FN i32 into(i32 n) const { return i32((__umulhi(n, multiplier) + n) >> shift); }
};
template <>
struct Divisor<i64> {
  i64 extent;
  SINTER_FN i64 into(i64 n) const { return n / extent; }
};

// Returns `position` modulo the extent, and leaves the quotient in it.
template <class Index>
SINTER_FN Index take_digit(Index& position, Divisor<Index> by) {
  const Index whole = position;
  position = by.into(whole);
  return whole - position * by.extent;
}

}  // namespace sinter::scalar
