// CUDA tells the room only for a kernel, and plans need it before any is compiled.
#include <cstddef>

#include "backend/cuda/runtime/cluster_room.hpp"

namespace sinter::cuda {
namespace {

__global__ void stand_in() {}

}  // namespace

const char* find_cluster_room(int& blocks, int shared_bytes) {
  cudaLaunchConfig_t launch{};
  launch.gridDim = 128;
  launch.blockDim = 1024;
  launch.dynamicSmemBytes = static_cast<std::size_t>(shared_bytes);
  cudaError_t status =
      cudaFuncSetAttribute(stand_in, cudaFuncAttributeMaxDynamicSharedMemorySize, shared_bytes);
  if (status == cudaSuccess)
    status = cudaOccupancyMaxPotentialClusterSize(&blocks, stand_in, &launch);
  return status == cudaSuccess ? nullptr : cudaGetErrorString(status);
}

}  // namespace sinter::cuda
