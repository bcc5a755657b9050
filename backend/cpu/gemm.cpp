#include "backend/cpu/gemm.hpp"

#include <algorithm>
#include <bit>
#include <complex>
#include <limits>

#include <cblas.h>

#include "graph/operation.hpp"

namespace sinter::cpu {
namespace {

using passes::GemmStep;
using passes::Matrices;

template <class T>
T as(const graph::Literal& literal) {
  return std::bit_cast<std::array<T, sizeof literal / sizeof(T)>>(literal)[0];
}

// The complex routines take their factors by address.
template <class T>
auto as_argument(const T& factor) {
  if constexpr (std::floating_point<T>) {
    return factor;
  } else {
    return &factor;
  }
}

template <class T>
void copy_rows(const T* from, const Matrices& layout, std::int64_t m, std::int64_t n, T* to) {
  for (std::int64_t row = 0; row < m; ++row) {
    for (std::int64_t column = 0; column < n; ++column) {
      *to++ =
          from[layout.transposed ? column * layout.leading + row : row * layout.leading + column];
    }
  }
}

template <class T, class Routine>
void multiply(Routine routine, const GemmStep& gemm, const backend::Bindings& memory) {
  const auto narrow = [](std::int64_t extent) { return static_cast<blasint>(extent); };
  const auto flag = [](const Matrices& matrices) {
    return matrices.transposed ? CblasTrans : CblasNoTrans;
  };
  const T alpha = as<T>(memory.value_of(gemm.epilogue.alpha, gemm.dtype));
  const T beta =
      gemm.epilogue.adds_c ? as<T>(memory.value_of(gemm.epilogue.beta, gemm.dtype)) : T();
  for (const auto& [m, n, k, a, b, c, first] : gemm.products) {
    for (std::int64_t i = 0; i < gemm.batch; ++i) {
      const auto start = [&](const Matrices& matrices) {
        return reinterpret_cast<const T*>(
            memory.at(matrices.array, matrices.offset + i * matrices.batch_stride));
      };
      T* result = reinterpret_cast<T*>(memory.at(gemm.result, first + i * m * n));
      if (c) copy_rows(start(*c), *c, m, n, result);
      routine(CblasRowMajor, flag(a), flag(b), narrow(m), narrow(n), narrow(k), as_argument(alpha),
              start(a), narrow(a.leading), start(b), narrow(b.leading), as_argument(beta), result,
              narrow(n));
    }
  }
}

}  // namespace

backend::Launch prepare_gemm(const GemmStep& gemm) {
  for (const GemmStep::Product& product : gemm.products) {
    if (std::max({product.m, product.n, product.k}) <= std::numeric_limits<blasint>::max())
      continue;
    graph::fail<LimitError>(
        "OpenBLAS cannot multiply {} x {} by {} x {}; keep each extent below 2^31", product.m,
        product.k, product.k, product.n);
  }
  return [&gemm](const backend::Bindings& memory) {
    switch (gemm.dtype) {
      case float32: return multiply<float>(cblas_sgemm, gemm, memory);
      case float64: return multiply<double>(cblas_dgemm, gemm, memory);
      case complex64: return multiply<std::complex<float>>(cblas_cgemm, gemm, memory);
      default: return multiply<std::complex<double>>(cblas_zgemm, gemm, memory);
    }
  };
}

}  // namespace sinter::cpu
