// The methods that take a fixed number of steps, and so never wait.
#include "calls/solver/toolkit/job.hpp"

namespace sinter::calls {

using Parts = CusolverHandle::Parts;

// Rows of `b` are cuBLAS's columns, so the triangle multiplies from the right, unless `b` is a
// vector.
GpuJob triangular_job(const GpuProblem& p, const passes::Matrices& layout) {
  const auto part =
      p.step.call.is_lower == layout.transposed ? CUBLAS_FILL_MODE_LOWER : CUBLAS_FILL_MODE_UPPER;
  const auto diagonal = p.step.call.has_unit_diagonal ? CUBLAS_DIAG_UNIT : CUBLAS_DIAG_NON_UNIT;
  const bool is_vector = p.k == 1;
  const auto side = is_vector ? CUBLAS_SIDE_LEFT : CUBLAS_SIDE_RIGHT;
  const auto operation = layout.transposed == is_vector ? CUBLAS_OP_N : CUBLAS_OP_T;
  const int rows = is_vector ? p.n : p.k, columns = is_vector ? 1 : p.n;
  const auto leading = static_cast<int>(layout.leading);
  const std::int64_t triangles = p.scratch.add(p.at_once, int64),
                     sides = p.scratch.add(p.at_once, int64);
  return {[=, &cublas = p.cublas(), trsv = SINTER_CUBLAS(p.dtype, cublasDtrsv_v2),
           trsm = SINTER_CUBLAS(p.dtype, cublasDtrsm_v2),
           trsm_batched = SINTER_CUBLAS(p.dtype, cublasDtrsmBatched)](const Portion& at) {
            alignas(16) graph::Literal number = graph::make_literal(1, p.dtype);
            const AnyPointer one{reinterpret_cast<std::byte*>(&number)}, x = at.copy(at[2], 1);
            cublas.run([&](cublasHandle_t handle) {
              if (p.is_batched) {
                trsm_batched(handle, side, part, operation, diagonal, rows, columns, one,
                             at.list(0, triangles), leading, at.list(2, sides), rows, at.count);
              } else if (is_vector) {
                trsv(handle, part, operation, diagonal, p.n, at[0], leading, x, 1);
              } else {
                trsm(handle, side, part, operation, diagonal, rows, columns, one, at[0], leading, x,
                     rows);
              }
            });
          },
          p.at_once};
}

// `info` goes unread, since a singular matrix shows on the diagonal.
GpuJob lu_job(const GpuProblem& p) {
  const std::int64_t info = p.scratch.add(p.at_once, int32);
  if (p.is_batched) {
    return {[=, list = p.scratch.add(p.at_once, int64), &cublas = p.cublas(),
             getrf = SINTER_CUBLAS(p.dtype, cublasDgetrfBatched)](const Portion& at) {
              at.copy(at[1], 0);
              cublas.run([&](cublasHandle_t handle) {
                getrf(handle, p.n, at.list(1, list), p.n, at[2], at.scratch(info), at.count);
              });
            },
            p.at_once};
  }
  int length = 0;
  p.cusolver().ask([&](const Parts& with) {
    SINTER_CUSOLVER(p.dtype, cusolverDnDgetrf_bufferSize)(with.handle, p.m, p.n, nullptr, p.m,
                                                          &length);
  });
  return {[=, work = p.scratch.add(length, p.dtype), &cusolver = p.cusolver(),
           getrf = SINTER_CUSOLVER(p.dtype, cusolverDnDgetrf)](const Portion& at) {
    cusolver.run([&](const Parts& with) {
      getrf(with.handle, p.m, p.n, at.copy(at[1], 0), p.m, at.scratch(work), at[2],
            at.scratch(info));
    });
  }};
}

GpuJob cholesky_job(const GpuProblem& p) {
  constexpr auto lower = CUBLAS_FILL_MODE_LOWER;
  int length = 0;
  p.cusolver().ask([&](const Parts& with) {
    SINTER_CUSOLVER(p.dtype, cusolverDnDpotrf_bufferSize)(with.handle, lower, p.n, nullptr, p.n,
                                                          &length);
  });
  const std::int64_t work =
      p.is_batched ? p.scratch.add(p.at_once, int64) : p.scratch.add(length, p.dtype);
  return {[=, &cusolver = p.cusolver(), potrf = SINTER_CUSOLVER(p.dtype, cusolverDnDpotrf),
           potrf_batched = SINTER_CUSOLVER(p.dtype, cusolverDnDpotrfBatched)](const Portion& at) {
            at.copy(at[1], 0);
            cusolver.run([&](const Parts& with) {
              if (p.is_batched)
                return potrf_batched(with.handle, lower, p.n, at.list(1, work), p.n, at[2],
                                     at.count);
              potrf(with.handle, lower, p.n, at[1], p.n, at.scratch(work), length, at[2]);
            });
          },
          p.at_once};
}

GpuJob qr_job(const GpuProblem& p) {
  int for_r = 0, for_q = 0;
  p.cusolver().ask([&](const Parts& with) {
    SINTER_CUSOLVER(p.dtype, cusolverDnDgeqrf_bufferSize)(with.handle, p.m, p.n, nullptr, p.m,
                                                          &for_r);
    if (p.vectors == 0) return;
    SINTER_CUSOLVER(p.dtype, cusolverDnDorgqr_bufferSize)(with.handle, p.m, p.vectors, p.k, nullptr,
                                                          p.m, nullptr, &for_q);
  });
  const std::int64_t info = p.scratch.add(1, int32), scales = p.scratch.add(p.k, p.dtype),
                     work = p.scratch.add(std::max(for_r, for_q), p.dtype);
  return {[=, &cusolver = p.cusolver(), geqrf = SINTER_CUSOLVER(p.dtype, cusolverDnDgeqrf),
           orgqr = SINTER_CUSOLVER(p.dtype, cusolverDnDorgqr)](const Portion& at) {
    cusolver.run([&](const Parts& with) {
      geqrf(with.handle, p.m, p.n, at.copy(at[1], 0), p.m, at.scratch(scales), at.scratch(work),
            for_r, at.scratch(info));
      if (p.vectors == 0) return;
      const AnyPointer q = at.copy(at[2], 1, p.step.m * p.step.k * itemsize(p.dtype));
      orgqr(with.handle, p.m, p.vectors, p.k, q, p.m, at.scratch(scales), at.scratch(work), for_q,
            at.scratch(info));
    });
  }};
}

}  // namespace sinter::calls
