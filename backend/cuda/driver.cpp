#include "backend/cuda/driver.hpp"

#include <cstdio>

#include "graph/operation.hpp"

namespace sinter::cuda {

const Driver& driver() {
  static const auto* const loaded = new Driver;
  return *loaded;
}

std::string describe(CUresult status) {
  const char* text = nullptr;
  const bool known = driver().cuGetErrorString(status, &text) == CUDA_SUCCESS;
  return fmt::format("{} (CUDA error {})", known ? text : "unknown error",
                     static_cast<int>(status));
}

void check(CUresult status, const char* doing) {
  if (status == CUDA_SUCCESS) return;
  if (status == CUDA_ERROR_OUT_OF_MEMORY)
    graph::fail<OutOfMemory>("{} ran out of GPU memory", doing);
  graph::fail<DeviceError>("{} failed: {}", doing, describe(status));
}

void report(CUresult status, const char* doing) noexcept {
  if (status == CUDA_SUCCESS || status == CUDA_ERROR_DEINITIALIZED) return;
  std::fprintf(stderr, "sinter: %s failed with CUDA error %d\n", doing, status);
}

ContextScope::ContextScope(CUcontext context) {
  check(driver().cuCtxPushCurrent(context), "entering the GPU's context");
}

ContextScope::~ContextScope() {
  report(driver().cuCtxPopCurrent(nullptr), "leaving the GPU's context");
}

}  // namespace sinter::cuda
