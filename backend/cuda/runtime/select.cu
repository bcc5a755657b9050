// CUB takes seconds to compile, so nvcc builds it ahead of time, in this file alone.
#include <cub/device/device_select.cuh>
#include <thrust/iterator/counting_iterator.h>

#include "backend/cuda/runtime/select.hpp"

namespace sinter::cuda {

const char* select_positions(void* scratch, std::size_t& scratch_bytes, const bool* flags,
                             std::int64_t count, std::int64_t* positions, std::int64_t* found,
                             CUstream_st* stream) {
  const cudaError_t status =
      cub::DeviceSelect::Flagged(scratch, scratch_bytes, thrust::counting_iterator<std::int64_t>(0),
                                 flags, positions, found, count, stream);
  return status == cudaSuccess ? nullptr : cudaGetErrorString(status);
}

}  // namespace sinter::cuda
