// Sinter's terms in those that cuBLAS and cuBLASLt share.
#pragma once

#include <cublas_v2.h>

#include "graph/base/dtypes.hpp"
#include "passes/ir/alias.hpp"

namespace sinter::calls {

inline cudaDataType data_type(DType dtype) {
  switch (dtype) {
    case float16: return CUDA_R_16F;
    case bfloat16: return CUDA_R_16BF;
    case float32: return CUDA_R_32F;
    case float64: return CUDA_R_64F;
    case complex64: return CUDA_C_32F;
    default: return CUDA_C_64F;
  }
}

inline cublasComputeType_t compute_type(DType dtype, bool fast_math) {
  const DType real = graph::real_dtype(dtype);
  if (real == float64) return CUBLAS_COMPUTE_64F;
  return fast_math && real == float32 ? CUBLAS_COMPUTE_32F_FAST_TF32 : CUBLAS_COMPUTE_32F;
}

inline cublasOperation_t flag(const passes::Matrices& matrices) {
  return matrices.transposed ? CUBLAS_OP_T : CUBLAS_OP_N;
}

}  // namespace sinter::calls
