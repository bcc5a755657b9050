#include "backend/cuda/cublas.hpp"

#include <cublas_v2.h>

#include "graph/operation.hpp"

namespace sinter::cuda {
namespace {

using passes::Matrices;

struct Api {
  SharedLibrary library{fmt::format("libcublas.so.{}", CUBLAS_VER_MAJOR)};
  SINTER_IMPORT(cublasGetStatusString);
  SINTER_IMPORT(cublasCreate);
  SINTER_IMPORT(cublasSetStream);
  SINTER_IMPORT(cublasSetMathMode);
  SINTER_IMPORT(cublasGemmStridedBatchedEx_64);
};

const Api& api() {
  static const auto* const loaded = new Api;
  return *loaded;
}

void check(cublasStatus_t status, const char* doing) {
  if (status == CUBLAS_STATUS_SUCCESS) return;
  if (status == CUBLAS_STATUS_ALLOC_FAILED)
    graph::fail<OutOfMemory>("{} ran out of GPU memory", doing);
  graph::fail<DeviceError>("{} failed: {}", doing, api().cublasGetStatusString(status));
}

cublasHandle_t make_handle(Queue queue) {
  const ContextScope scope(queue.context);
  cublasHandle_t handle = nullptr;
  check(api().cublasCreate(&handle), "starting cuBLAS");
  check(api().cublasSetStream(handle, queue.stream), "giving cuBLAS its stream");
  // Otherwise a half-precision product may add its partial sums in half precision.
  check(api().cublasSetMathMode(handle, CUBLAS_MATH_DISALLOW_REDUCED_PRECISION_REDUCTION),
        "setting cuBLAS's math mode");
  return handle;
}

cudaDataType data_type(DType dtype) {
  switch (dtype) {
    case float16: return CUDA_R_16F;
    case bfloat16: return CUDA_R_16BF;
    case float32: return CUDA_R_32F;
    case float64: return CUDA_R_64F;
    case complex64: return CUDA_C_32F;
    default: return CUDA_C_64F;
  }
}

cublasComputeType_t compute_type(DType dtype, bool fast_math) {
  const DType real = graph::real_dtype(dtype);
  if (real == float64) return CUBLAS_COMPUTE_64F;
  return fast_math && real == float32 ? CUBLAS_COMPUTE_32F_FAST_TF32 : CUBLAS_COMPUTE_32F;
}

}  // namespace

backend::Launch Cublas::prepare(const passes::GemmStep& gemm, const Options& options) {
  if (handle_ == nullptr) handle_ = make_handle(queue_);
  return [this, &gemm,
          compute = compute_type(gemm.dtype, options.fast_math)](const backend::Bindings& memory) {
    alignas(16) const graph::Literal one = graph::make_literal(1, graph::compute_dtype(gemm.dtype));
    alignas(16) const graph::Literal zero;
    const cudaDataType type = data_type(gemm.dtype);
    const auto flag = [](const Matrices& m) { return m.transposed ? CUBLAS_OP_T : CUBLAS_OP_N; };
    const auto& [dtype, batch, m, n, k, a, b, c] = gemm;
    const ContextScope scope(queue_.context);
    // cuBLAS is column-major, so it computes the transpose: bᵀ × aᵀ.
    check(api().cublasGemmStridedBatchedEx_64(handle_, flag(b), flag(a), n, m, k, &one,
                                              memory.at(b.array, b.offset), type, b.leading,
                                              b.batch_stride, memory.at(a.array, a.offset), type,
                                              a.leading, a.batch_stride, &zero, memory.at(c), type,
                                              n, m * n, batch, compute, CUBLAS_GEMM_DEFAULT),
          "a cuBLAS matrix product");
  };
}

}  // namespace sinter::cuda
