// CUB takes seconds to compile for each type, so nvcc builds a few ahead of time.
#include <algorithm>
#include <type_traits>

#include <cub/device/device_radix_sort.cuh>

#include "calls/sort/toolkit/cub.hpp"

namespace sinter::cuda {
namespace {

constexpr unsigned threads = 256;

unsigned blocks_for(std::size_t length) {
  return static_cast<unsigned>(std::min<std::size_t>(length / (4 * threads) + 1, 2048));
}

template <class Visit>
__device__ void for_each_position(std::size_t length, Visit visit) {
#pragma unroll 4
  for (std::size_t at = blockIdx.x * threads + threadIdx.x; at < length;
       at += gridDim.x * threads) {
    visit(at);
  }
}

__global__ void number(std::uint32_t* positions, std::size_t length) {
  for_each_position(length, [=](std::size_t at) { positions[at] = std::uint32_t(at); });
}

__global__ void widen(const std::uint32_t* __restrict__ narrow, std::int64_t* __restrict__ wide,
                      std::size_t length) {
  for_each_position(length, [=](std::size_t at) { wide[at] = narrow[at]; });
}

// CUB puts a NaN first if its sign bit is set. These two move such NaNs to the end, and where there
// are none they return at once.
template <class T>
__global__ void copy_nans_last(const T* sorted, T* spare, bool* any, std::size_t length) {
  const auto is_early = [&](std::size_t at) { return isnan(sorted[at]) && signbit(sorted[at]); };
  if (blockIdx.x == 0 && threadIdx.x == 0) *any = is_early(0);
  if (!is_early(0)) return;
  std::size_t nans = 1;
  for (std::size_t end = length; nans < end;) {
    const std::size_t probe = (nans + end) / 2;
    if (is_early(probe)) {
      nans = probe + 1;
    } else {
      end = probe;
    }
  }
  for_each_position(length, [=](std::size_t at) {
    spare[at < nans ? length - nans + at : at - nans] = sorted[at];
  });
}

template <class T>
__global__ void copy_back(T* sorted, const T* spare, const bool* any, std::size_t length) {
  if (*any) for_each_position(length, [=](std::size_t at) { sorted[at] = spare[at]; });
}

// Deals out the workspace, which may be null, in aligned pieces.
class Workspace {
 public:
  explicit Workspace(const RadixSort& sort)
      : start_(static_cast<char*>(sort.workspace)), bytes_(sort.workspace_bytes) {}

  template <class T>
  T* take(std::size_t count) {
    const std::size_t place = (used_ + 255) / 256 * 256;
    used_ = place + count * sizeof(T);
    return start_ ? reinterpret_cast<T*>(start_ + place) : nullptr;
  }

  // Asks `call` how much scratch memory it needs, which is at least `least`, and takes that.
  template <class Call>
  cudaError_t take_for(Call call, std::size_t least, void*& scratch, std::size_t& bytes) {
    if (const cudaError_t status = call(nullptr, bytes); status != cudaSuccess) return status;
    scratch = take<char>(std::max(bytes, least));
    return used_ <= bytes_ ? cudaSuccess : cudaErrorMemoryAllocation;
  }

 private:
  char* start_;
  std::size_t bytes_;
  std::size_t used_ = 0;
};

template <class T>
cudaError_t sort_keys(const RadixSort& sort, cudaStream_t stream) {
  T* result = static_cast<T*>(sort.result);
  const auto call = [&](void* scratch, std::size_t& bytes) {
    return cub::DeviceRadixSort::SortKeys(scratch, bytes, static_cast<const T*>(sort.source),
                                          result, sort.length, 0, sort.bits, stream);
  };
  Workspace workspace(sort);
  bool* any_nans = workspace.take<bool>(1);
  void* scratch = nullptr;
  std::size_t bytes = 0;
  cudaError_t status = workspace.take_for(call, sort.length * sizeof(T), scratch, bytes);
  if (status != cudaSuccess || !scratch) return status;
  if (status = call(scratch, bytes); status != cudaSuccess) return status;
  if constexpr (std::is_floating_point_v<T>) {
    T* spare = static_cast<T*>(scratch);
    const unsigned blocks = blocks_for(sort.length) / 4 + 1;
    copy_nans_last<<<blocks, threads, 0, stream>>>(result, spare, any_nans, sort.length);
    copy_back<<<blocks, threads, 0, stream>>>(result, spare, any_nans, sort.length);
  }
  return cudaGetLastError();
}

// Positions of 32 bits make for less traffic in each pass. They start in the result's memory.
template <class T>
cudaError_t sort_positions(const RadixSort& sort, cudaStream_t stream) {
  Workspace workspace(sort);
  T* keys = workspace.take<T>(sort.length);
  auto* unsorted = static_cast<std::uint32_t*>(sort.result);
  auto* sorted = workspace.take<std::uint32_t>(sort.length);
  const auto call = [&](void* scratch, std::size_t& bytes) {
    return cub::DeviceRadixSort::SortPairs(scratch, bytes, static_cast<const T*>(sort.source), keys,
                                           unsorted, sorted, sort.length, 0, sort.bits, stream);
  };
  void* scratch = nullptr;
  std::size_t bytes = 0;
  cudaError_t status = workspace.take_for(call, 0, scratch, bytes);
  if (status != cudaSuccess || !scratch) return status;
  const unsigned blocks = blocks_for(sort.length);
  number<<<blocks, threads, 0, stream>>>(unsorted, sort.length);
  if (status = cudaGetLastError(); status != cudaSuccess) return status;
  if (status = call(scratch, bytes); status != cudaSuccess) return status;
  widen<<<blocks, threads, 0, stream>>>(sorted, static_cast<std::int64_t*>(sort.result),
                                        sort.length);
  return cudaGetLastError();
}

template <class T>
cudaError_t sort_unsigned(const RadixSort& sort, cudaStream_t stream) {
  return sort.gives_positions ? sort_positions<T>(sort, stream) : sort_keys<T>(sort, stream);
}

cudaError_t start(const RadixSort& sort, cudaStream_t stream) {
  switch (sort.key) {
    case RadixSort::Key::uint32: return sort_unsigned<std::uint32_t>(sort, stream);
    case RadixSort::Key::uint64: return sort_unsigned<std::uint64_t>(sort, stream);
    case RadixSort::Key::float32: return sort_keys<float>(sort, stream);
    case RadixSort::Key::float64: break;
  }
  return sort_keys<double>(sort, stream);
}

}  // namespace

const char* radix_sort(const RadixSort& sort, CUstream_st* stream) {
  const cudaError_t status = start(sort, stream);
  return status == cudaSuccess ? nullptr : cudaGetErrorString(status);
}

}  // namespace sinter::cuda
