#include "calls/gemm/toolkit/cublas.hpp"

#include "backend/cuda/runtime/libraries.hpp"
#include "calls/blas/toolkit/blas_types.hpp"
#include "calls/blas/toolkit/cublas_handle.hpp"

namespace sinter::calls {
namespace {

struct GemmApi {
  const backend::SharedLibrary& library = cublas_library();
  SINTER_IMPORT(cublasGemmStridedBatchedEx_64);
};

// cuBLAS is column-major, so it computes the transpose: bᵀ × aᵀ.
void multiply(const GemmApi& api, cublasHandle_t handle, const GemmStep& gemm,
              cublasComputeType_t compute, const backend::Bindings& memory) {
  alignas(16) const graph::Literal alpha = memory.value_of(gemm.epilogue.alpha, gemm.dtype);
  alignas(16) const graph::Literal zero;
  const cudaDataType type = data_type(gemm.dtype);
  const auto& [m, n, k, a, b, c, first] = gemm.products[0];
  check(api.cublasGemmStridedBatchedEx_64(
            handle, flag(b), flag(a), n, m, k, &alpha, memory.at(b.array, b.offset), type,
            b.leading, b.batch_stride, memory.at(a.array, a.offset), type, a.leading,
            a.batch_stride, &zero, memory.at(gemm.result), data_type(gemm.result_dtype), n, m * n,
            gemm.batch, compute, CUBLAS_GEMM_DEFAULT),
        "a cuBLAS matrix product");
}

}  // namespace

backend::Command prepare_on_cublas(const GemmStep& gemm, const CallSite& site) {
  auto& cublas = cuda::libraries_of(site.hardware).get<CublasHandle>();
  cublas.start();
  return
      [api = GemmApi(), &cublas, gemm, compute = compute_type(gemm.dtype, site.options.fast_math)](
          const backend::Bindings& memory) {
        cublas.run([&](cublasHandle_t handle) { multiply(api, handle, gemm, compute, memory); });
      };
}

}  // namespace sinter::calls
