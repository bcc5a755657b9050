// CUDA's built-in names, for the host compiler. It reads this before each kernel.
#pragma once

#include "runner/runtime.hpp"

#define __CUDACC__  // But not __CUDA_ARCH__, so that inline PTX gives way to its fallback.
#define __global__
#define __device__
#define __forceinline__ inline
#define __noinline__
#define __grid_constant__
#define __launch_bounds__(...)
#define __cluster_dims__(...)
#define __align__(bytes) alignas(bytes)

#define threadIdx (::sinter::emulator::position.thread)
#define blockIdx (::sinter::emulator::position.block)
#define blockDim (::sinter::emulator::position.block_size)
#define gridDim (::sinter::emulator::position.grid_size)

#define CALLER_LINE int line = __builtin_LINE()

// clang-format off

// The C library, declared by hand because <cmath> takes longer to compile than a kernel.
#define LIBM_1(name) float name##f(float); double name(double);
#define LIBM_2(name) float name##f(float, float); double name(double, double);
extern "C" {
LIBM_1(fabs) LIBM_1(sqrt) LIBM_1(cbrt) LIBM_1(erf) LIBM_1(erfc)
LIBM_1(exp) LIBM_1(exp2) LIBM_1(expm1) LIBM_1(log) LIBM_1(log2) LIBM_1(log10) LIBM_1(log1p)
LIBM_1(sin) LIBM_1(cos) LIBM_1(tan) LIBM_1(asin) LIBM_1(acos) LIBM_1(atan)
LIBM_1(sinh) LIBM_1(cosh) LIBM_1(tanh) LIBM_1(asinh) LIBM_1(acosh) LIBM_1(atanh)
LIBM_1(floor) LIBM_1(ceil) LIBM_1(trunc) LIBM_1(rint)
LIBM_2(pow) LIBM_2(fmod) LIBM_2(atan2) LIBM_2(copysign) LIBM_2(hypot) LIBM_2(fmin) LIBM_2(fmax)
LIBM_1(exp10) LIBM_2(nextafter) LIBM_1(tgamma) LIBM_1(j0) LIBM_1(j1) LIBM_1(y0) LIBM_1(y1)
double lgamma_r(double, int*);
float ldexpf(float, int); double ldexp(double, int);
float frexpf(float, int*); double frexp(double, int*);
float fmaf(float, float, float);
double fma(double, double, double);
void* memcpy(void*, const void*, unsigned long);
}
inline float fma(float a, float b, float c) { return fmaf(a, b, c); }

inline unsigned __umulhi(unsigned a, unsigned b) { return (unsigned long long)a * b >> 32; }
inline unsigned long long __umul64hi(unsigned long long a, unsigned long long b) { return (unsigned __int128)a * b >> 64; }
inline int abs(int number) { return __builtin_abs(number); }
inline int __ffs(int bits) { return __builtin_ffs(bits); }
inline int __clz(int bits) { return bits == 0 ? 32 : __builtin_clz(bits); }
inline int __popc(unsigned bits) { return __builtin_popcount(bits); }

// One thread runs at a time, so every access is atomic and is seen at once.
inline void __threadfence() {}
inline void __threadfence_block() {}
template <class T> T __ldg(const T* from) { return *from; }
template <class T> T __ldcg(const T* from) { return *from; }
template <class T, class U> void __stcg(T* to, U value) { *to = value; }
template <class T, class U> T atomicExch(T* at, U value) { const T old = *at; *at = value; return old; }
template <class T, class U> T atomicAdd(T* at, U term) { return atomicExch(at, *at + T(term)); }
template <class T, class U, class V> T atomicCAS(T* at, U expected, V value) {
  return *at == T(expected) ? atomicExch(at, value) : *at;
}
inline unsigned atomicInc(unsigned* at, unsigned last) { return atomicExch(at, *at >= last ? 0 : *at + 1); }

// clang-format on

namespace sinter::emulator {

// Shuffles from the lane that `pick` chooses within a group of `width`, or else from this one.
template <class T, class Pick>
T shuffle_in_group(unsigned mask, T value, int width, int line, Pick pick) {
  static_assert(sizeof(T) == 4 || sizeof(T) == 8);
  const int lane = threadIdx.x % 32;
  const int picked = pick(lane % width);
  const int source = picked >= 0 && picked < width ? lane / width * width + picked : lane;
  unsigned long long bits = 0;
  __builtin_memcpy(&bits, &value, sizeof value);
  bits = shuffle(mask, bits, source, line);
  __builtin_memcpy(&value, &bits, sizeof value);
  return value;
}

// Stands in for a `__shared__` declaration.
template <class Array, unsigned long alignment>
Array& shared(CALLER_LINE) {
  return *static_cast<Array*>(
      shared_array(line, sizeof(Array), alignment > alignof(Array) ? alignment : alignof(Array)));
}

template <class... Parameters>
void call(void (*kernel)(Parameters...), const Slot* slots) {
  struct Call {
    Call(void (*function)(Parameters...), Parameters... values) { function(values...); }
  };
  Call{kernel, *reinterpret_cast<const Parameters*>(slots++)...};  // Braces fix the order.
}

}  // namespace sinter::emulator

template <class T>
T __shfl_sync(unsigned mask, T value, int source, int width = 32, CALLER_LINE) {
  return sinter::emulator::shuffle_in_group(mask, value, width, line,
                                            [=](int) { return source & (width - 1); });
}

template <class T>
T __shfl_xor_sync(unsigned mask, T value, int flipped, int width = 32, CALLER_LINE) {
  return sinter::emulator::shuffle_in_group(mask, value, width, line,
                                            [=](int lane) { return lane ^ flipped; });
}

template <class T>
T __shfl_up_sync(unsigned mask, T value, int distance, int width = 32, CALLER_LINE) {
  return sinter::emulator::shuffle_in_group(mask, value, width, line,
                                            [=](int lane) { return lane - distance; });
}

template <class T>
T __shfl_down_sync(unsigned mask, T value, int distance, int width = 32, CALLER_LINE) {
  return __shfl_up_sync(mask, value, -distance, width, line);
}

inline unsigned __ballot_sync(unsigned mask, bool vote, CALLER_LINE) {
  return sinter::emulator::ballot(mask, vote, line);
}
inline int __any_sync(unsigned mask, bool vote, CALLER_LINE) {
  return __ballot_sync(mask, vote, line) != 0;
}
inline int __all_sync(unsigned mask, bool vote, CALLER_LINE) {
  return !__any_sync(mask, !vote, line);
}
inline void __syncwarp(unsigned mask = ~0U, CALLER_LINE) { __ballot_sync(mask, false, line); }

inline int __syncthreads_count(bool vote, CALLER_LINE) {
  return sinter::emulator::sync_block(vote, line);
}
inline int __syncthreads_or(bool vote, CALLER_LINE) { return __syncthreads_count(vote, line) != 0; }
inline int __syncthreads_and(bool vote, CALLER_LINE) { return !__syncthreads_or(!vote, line); }
inline void __syncthreads(CALLER_LINE) { __syncthreads_count(false, line); }

inline void __nanosleep(unsigned, CALLER_LINE) { sinter::emulator::nap(line); }

inline void __cluster_barrier_arrive(CALLER_LINE) { sinter::emulator::arrive_in_cluster(line); }
inline void __cluster_barrier_arrive_relaxed(CALLER_LINE) { __cluster_barrier_arrive(line); }
inline void __cluster_barrier_wait(CALLER_LINE) { sinter::emulator::wait_for_cluster(line); }
inline void* __cluster_map_shared_rank(const void* address, unsigned rank, CALLER_LINE) {
  return sinter::emulator::map_shared(address, rank, line);
}
inline unsigned __clusterRelativeBlockRank() {
  return blockIdx.x % sinter::emulator::position.cluster_size;
}
