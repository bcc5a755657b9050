#pragma once

#include <cublas_v2.h>

#include "backend/cuda/driver/queue.hpp"

namespace sinter::calls {

/// cuBLAS, which is opened on first use.
const backend::SharedLibrary& cublas_library();

/// Throws `OutOfMemory` or `DeviceError`, saying that `doing` failed, unless `status` is success.
void check(cublasStatus_t status, const char* doing);

/// One GPU's handle. Once it has started, only the holder of a turn of the queue uses it.
class CublasHandle {
 public:
  explicit CublasHandle(cuda::Queue& queue) : queue_(queue) {}

  void start();

  /// Runs `call(handle)`, whose work goes to the turn's stream.
  template <class Call>
  void run(Call&& call) {
    on_turns_stream(queue_, [&](CUstream stream) { use(stream); }, [&] { call(handle_); });
  }

 private:
  void use(CUstream stream);

  cuda::Queue& queue_;
  std::mutex mutex_;
  cublasHandle_t handle_ = nullptr;
  CUdeviceptr workspace_ = 0;
  bool has_started_ = false;
};

}  // namespace sinter::calls
