#include "backend/cpu/gemm.hpp"

#include <complex>
#include <limits>

#include <cblas.h>

#include "graph/operation.hpp"

namespace sinter::cpu {
namespace {

using passes::GemmStep;
using passes::Matrices;

// `T` is the element as the routine takes it, which for the complex ones is void.
template <class T, class Routine, class Factor>
void multiply(Routine routine, Factor one, Factor zero, const GemmStep& gemm,
              const backend::Bindings& memory) {
  const auto narrow = [](std::int64_t extent) { return static_cast<blasint>(extent); };
  const auto flag = [](const Matrices& matrices) {
    return matrices.transposed ? CblasTrans : CblasNoTrans;
  };
  for (std::int64_t i = 0; i < gemm.batch; ++i) {
    const auto start = [&](const Matrices& matrices) {
      return reinterpret_cast<const T*>(
          memory.at(matrices.array, matrices.offset + i * matrices.batch_stride));
    };
    routine(CblasRowMajor, flag(gemm.a), flag(gemm.b), narrow(gemm.m), narrow(gemm.n),
            narrow(gemm.k), one, start(gemm.a), narrow(gemm.a.leading), start(gemm.b),
            narrow(gemm.b.leading), zero,
            reinterpret_cast<T*>(memory.at(gemm.c, i * gemm.m * gemm.n)), narrow(gemm.n));
  }
}

template <class T, class Routine>
void multiply_complex(Routine routine, const GemmStep& gemm, const backend::Bindings& memory) {
  const std::complex<T> one = 1;
  const std::complex<T> zero = 0;
  multiply<void>(routine, &one, &zero, gemm, memory);
}

}  // namespace

backend::Launch prepare_gemm(const GemmStep& gemm) {
  if (std::max(gemm.m, std::max(gemm.n, gemm.k)) > std::numeric_limits<blasint>::max()) {
    graph::fail<LimitError>(
        "OpenBLAS cannot multiply {} x {} by {} x {}; keep each extent below 2^31", gemm.m, gemm.k,
        gemm.k, gemm.n);
  }
  return [&gemm](const backend::Bindings& memory) {
    switch (gemm.dtype) {
      case float32: return multiply<float>(cblas_sgemm, 1.0F, 0.0F, gemm, memory);
      case float64: return multiply<double>(cblas_dgemm, 1.0, 0.0, gemm, memory);
      case complex64: return multiply_complex<float>(cblas_cgemm, gemm, memory);
      default: return multiply_complex<double>(cblas_zgemm, gemm, memory);
    }
  };
}

}  // namespace sinter::cpu
