#include "direct_gemm.hpp"

#include <memory>
#include <stdexcept>
#include <string>

#include <cublas_v2.h>
#include <cuda_runtime_api.h>

#include "timing.hpp"

namespace bench {
namespace {

template <class Status>
void check(Status status) {
  if (status != Status())
    throw std::runtime_error("calling cuBLAS failed with status " + std::to_string(status));
}

auto new_buffer(std::size_t bytes) {
  void* buffer = nullptr;
  check(cudaMalloc(&buffer, bytes));
  return std::unique_ptr<void, cudaError_t (*)(void*)>(buffer, cudaFree);
}

}  // namespace

double direct_gemm_seconds(int gpu, sinter::DType dtype, std::int64_t n,
                           std::span<const std::byte> elements) {
  check(cudaSetDevice(gpu));
  const auto a = new_buffer(elements.size()), c = new_buffer(elements.size());
  check(cudaMemcpy(a.get(), elements.data(), elements.size(), cudaMemcpyHostToDevice));
  cublasHandle_t handle = nullptr;
  check(cublasCreate(&handle));
  const std::unique_ptr<cublasContext, cublasStatus_t (*)(cublasHandle_t)> owner(handle,
                                                                                 cublasDestroy);
  const cudaDataType type = dtype == sinter::bfloat16  ? CUDA_R_16BF
                            : dtype == sinter::float32 ? CUDA_R_32F
                                                       : CUDA_R_64F;
  const auto time_with = [&](auto one, cublasComputeType_t compute) {
    const decltype(one) zero = 0;
    const auto call = [&] {
      check(cublasGemmEx_64(handle, CUBLAS_OP_N, CUBLAS_OP_N, n, n, n, &one, a.get(), type, n,
                            a.get(), type, n, &zero, c.get(), type, n, compute,
                            CUBLAS_GEMM_DEFAULT));
    };
    return median_seconds(call, [] { check(cudaDeviceSynchronize()); }, gemm_batch_seconds);
  };
  return dtype == sinter::float64 ? time_with(1.0, CUBLAS_COMPUTE_64F)
                                  : time_with(1.0F, CUBLAS_COMPUTE_32F);
}

}  // namespace bench
