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

ContextScope::ContextScope(CUcontext context) {
  check(driver().cuCtxPushCurrent(context), "entering the GPU's context");
}

ContextScope::~ContextScope() {
  const CUresult status = driver().cuCtxPopCurrent(nullptr);
  if (status != CUDA_SUCCESS && status != CUDA_ERROR_DEINITIALIZED) {
    std::fprintf(stderr, "sinter: leaving the GPU's context failed with CUDA error %d\n", status);
  }
}

}  // namespace sinter::cuda
