#include "calls/blas/toolkit/cublas_handle.hpp"

#include "graph/base/api_scope.hpp"

namespace sinter::calls {
namespace {

struct Api {
  backend::SharedLibrary library{fmt::format("libcublas.so.{}", CUBLAS_VER_MAJOR), "cuBLAS"};
  SINTER_IMPORT(cublasGetStatusString);
  SINTER_IMPORT(cublasCreate);
  SINTER_IMPORT(cublasSetStream);
  SINTER_IMPORT(cublasSetWorkspace);
  SINTER_IMPORT(cublasSetMathMode);
};

const Api& api() {
  static const auto* const loaded = new Api;
  return *loaded;
}

constexpr std::size_t workspace_bytes = 32 << 20;  // What NVIDIA advises for its largest GPUs.

}  // namespace

const backend::SharedLibrary& cublas_library() { return api().library; }

void check(cublasStatus_t status, const char* doing) {
  if (status == CUBLAS_STATUS_SUCCESS) return;
  if (status == CUBLAS_STATUS_ALLOC_FAILED)
    graph::fail<OutOfMemory>("{} ran out of GPU memory", doing);
  graph::fail<DeviceError>("{} failed: {}", doing, api().cublasGetStatusString(status));
}

void CublasHandle::start() {
  const std::scoped_lock lock(mutex_);
  if (has_started_) return;
  const cuda::ContextScope scope(queue_.context());
  if (handle_ == nullptr) check(api().cublasCreate(&handle_), "starting cuBLAS");
  if (workspace_ == 0)
    cuda::check(cuda::driver().cuMemAlloc(&workspace_, workspace_bytes), "starting cuBLAS");
  // Otherwise a half-precision product may add its partial sums in half precision.
  check(api().cublasSetMathMode(handle_, CUBLAS_MATH_DISALLOW_REDUCED_PRECISION_REDUCTION),
        "setting cuBLAS's math mode");
  use(queue_.own_stream());
  has_started_ = true;
}

// A new stream resets the workspace to cuBLAS's pool, with which results need not repeat once
// there are several streams.
void CublasHandle::use(CUstream stream) {
  check(api().cublasSetStream(handle_, stream), "giving cuBLAS its stream");
  void* workspace = reinterpret_cast<void*>(workspace_);  // NOLINT(performance-no-int-to-ptr)
  check(api().cublasSetWorkspace(handle_, workspace, workspace_bytes),
        "giving cuBLAS its workspace");
}

}  // namespace sinter::calls
