#include "tests/support/callers_memory.hpp"

#include <gtest/gtest.h>

#if SINTER_HAS_CUDA
#include <cuda_runtime_api.h>
#endif

namespace sinter::testing {

CallersFloats::CallersFloats(const std::vector<double>& values, Device device)
    : on_gpu_(device.is_cuda()), count_(values.size()) {
  const auto host = std::make_shared<std::vector<float>>(values.begin(), values.end());
  data_ = {host, host->data()};
#if SINTER_HAS_CUDA
  if (!on_gpu_) return;
  void* memory = nullptr;
  EXPECT_EQ(cudaMalloc(&memory, count_ * sizeof(float)), cudaSuccess);
  data_ = {static_cast<float*>(memory), cudaFree};
  EXPECT_EQ(cudaMemcpy(memory, host->data(), count_ * sizeof(float), cudaMemcpyDefault),
            cudaSuccess);
#endif
}

std::vector<double> CallersFloats::values() const {
  if (!on_gpu_) return {data(), data() + count_};
  std::vector<float> host(count_);
#if SINTER_HAS_CUDA
  EXPECT_EQ(cudaMemcpy(host.data(), data(), count_ * sizeof(float), cudaMemcpyDefault),
            cudaSuccess);
#endif
  return {host.begin(), host.end()};
}

}  // namespace sinter::testing
