// Singular values and eigenvalues. Each routine overwrites its matrix, and so is given a copy.
#include "calls/blas/toolkit/blas_types.hpp"
#include "calls/solver/cuda.hpp"
#include "calls/solver/toolkit/job.hpp"

namespace sinter::calls {
namespace {

using Parts = CusolverHandle::Parts;

constexpr auto lower = CUBLAS_FILL_MODE_LOWER;

cusolverEigMode_t mode_of(const GpuProblem& p) {
  return p.vectors > 0 ? CUSOLVER_EIG_MODE_VECTOR : CUSOLVER_EIG_MODE_NOVECTOR;
}

std::int64_t room_for_matrices(const GpuProblem& p, std::int64_t count) {
  return p.scratch.add(count * p.n * p.n, p.dtype);
}

// What one of the routines for every dtype asks for.
struct Buffers {
  std::size_t on_gpu = 0, on_host = 0;
  std::int64_t offset = 0;

  void reserve(ScratchLayout& scratch) {
    offset = scratch.add(static_cast<std::int64_t>(on_gpu), uint8);
  }

  // Calls `routine(arguments..., the buffers, info)`.
  template <class Routine, class... Arguments>
  void lend(const Portion& at, AnyPointer info, const Routine& routine,
            Arguments... arguments) const {
    const auto host = std::make_unique_for_overwrite<std::byte[]>(on_host);
    routine(arguments..., at.scratch(offset), on_gpu, host.get(), on_host, info);
    if (on_host > 0) at.wait();
  }
};

GpuJob rotated_svd_job(const GpuProblem& p) {
  const auto most = static_cast<int>(p.at_once);
  int length = 0;
  p.cusolver().ask([&](const Parts& with) {
    SINTER_CUSOLVER(p.dtype, cusolverDnDgesvdjBatched_bufferSize)(
        with.handle, mode_of(p), p.n, p.n, nullptr, p.n, nullptr, nullptr, p.n, nullptr, p.n,
        &length, with.gesvdj, most);
  });
  const std::int64_t copy = room_for_matrices(p, most), work = p.scratch.add(length, p.dtype);
  // It may write the vectors even when they are not wanted.
  const std::int64_t spare_u = room_for_matrices(p, p.vectors > 0 ? 0 : most),
                     spare_v = room_for_matrices(p, p.vectors > 0 ? 0 : most);
  return {[=, &cusolver = p.cusolver(),
           gesvdj = SINTER_CUSOLVER(p.dtype, cusolverDnDgesvdjBatched)](const Portion& at) {
            const AnyPointer u = p.vectors > 0 ? at[2] : at.scratch(spare_u),
                             v = p.vectors > 0 ? at[3] : at.scratch(spare_v);
            cusolver.run([&](const Parts& with) {
              gesvdj(with.handle, mode_of(p), p.n, p.n, at.copy(at.scratch(copy), 0), p.n, at[1], u,
                     p.n, v, p.n, at.scratch(work), length, at[4], with.gesvdj, at.count);
            });
          },
          most, true};
}

GpuJob rotated_eigh_job(const GpuProblem& p) {
  const auto most = static_cast<int>(p.at_once);
  int length = 0;
  p.cusolver().ask([&](const Parts& with) {
    SINTER_CUSOLVER(p.dtype, cusolverDnDsyevjBatched_bufferSize)(
        with.handle, mode_of(p), lower, p.n, nullptr, p.n, nullptr, &length, with.syevj, most);
  });
  const std::int64_t copy = room_for_matrices(p, p.vectors > 0 ? 0 : most),
                     work = p.scratch.add(length, p.dtype);
  return {[=, &cusolver = p.cusolver(),
           syevj = SINTER_CUSOLVER(p.dtype, cusolverDnDsyevjBatched)](const Portion& at) {
            const AnyPointer a = at.copy(p.vectors > 0 ? at[2] : at.scratch(copy), 0);
            cusolver.run([&](const Parts& with) {
              syevj(with.handle, mode_of(p), lower, p.n, a, p.n, at[1], at.scratch(work), length,
                    at[3], with.syevj, at.count);
            });
          },
          most, true};
}

}  // namespace

GpuJob svd_job(const GpuProblem& p) {
  if (p.is_batched) return rotated_svd_job(p);
  const signed char job = p.vectors > 0 ? 'A' : 'N';
  const cudaDataType type = data_type(p.dtype), real = data_type(graph::real_dtype(p.dtype));
  Buffers buffers;
  p.cusolver().ask([&](const Parts& with) {
    SINTER_CUSOLVER(p.dtype, cusolverDnXgesvd_bufferSize)(
        with.handle, with.params, job, job, p.n, p.n, type, nullptr, p.n, real, nullptr, type,
        nullptr, p.n, type, nullptr, p.n, type, &buffers.on_gpu, &buffers.on_host);
  });
  buffers.reserve(p.scratch);
  return {[=, copy = room_for_matrices(p, 1), &cusolver = p.cusolver(),
           gesvd = SINTER_CUSOLVER(p.dtype, cusolverDnXgesvd)](const Portion& at) {
            cusolver.run([&](const Parts& with) {
              buffers.lend(at, at[4], gesvd, with.handle, with.params, job, job, p.n, p.n, type,
                           at.copy(at.scratch(copy), 0), p.n, real, at[1], type, at[2], p.n, type,
                           at[3], p.n, type);
            });
          },
          1, true};
}

GpuJob eigh_job(const GpuProblem& p) {
  if (p.n <= longest_rotated_side) return rotated_eigh_job(p);
  const cudaDataType type = data_type(p.dtype), real = data_type(graph::real_dtype(p.dtype));
  // The batched routine takes about a megabyte for each matrix, however small.
  const std::int64_t most = std::min<std::int64_t>(p.at_once, 1024);
  Buffers buffers;
  p.cusolver().ask([&](const Parts& with) {
    const auto ask = [&](const auto& routine, auto... count) {
      routine(with.handle, with.params, mode_of(p), lower, p.n, type, nullptr, p.n, real, nullptr,
              type, &buffers.on_gpu, &buffers.on_host, count...);
    };
    if (p.is_batched) return ask(SINTER_CUSOLVER(p.dtype, cusolverDnXsyevBatched_bufferSize), most);
    ask(SINTER_CUSOLVER(p.dtype, cusolverDnXsyevd_bufferSize));
  });
  buffers.reserve(p.scratch);
  return {[=, copy = room_for_matrices(p, p.vectors > 0 ? 0 : most), &cusolver = p.cusolver(),
           syevd = SINTER_CUSOLVER(p.dtype, cusolverDnXsyevd),
           syev_batched = SINTER_CUSOLVER(p.dtype, cusolverDnXsyevBatched)](const Portion& at) {
            const AnyPointer a = at.copy(p.vectors > 0 ? at[2] : at.scratch(copy), 0);
            const auto routine = [&](auto... arguments) {
              return p.is_batched ? syev_batched(arguments..., at.count) : syevd(arguments...);
            };
            cusolver.run([&](const Parts& with) {
              buffers.lend(at, at[3], routine, with.handle, with.params, mode_of(p), lower, p.n,
                           type, a, p.n, real, at[1], type);
            });
          },
          most, true};
}

GpuJob eig_job(const GpuProblem& p) {
  constexpr auto no_left = CUSOLVER_EIG_MODE_NOVECTOR;
  const cudaDataType type = data_type(p.dtype);
  Buffers buffers;
  p.cusolver().ask([&](const Parts& with) {
    SINTER_CUSOLVER(p.dtype, cusolverDnXgeev_bufferSize)(
        with.handle, with.params, no_left, mode_of(p), p.n, type, nullptr, p.n, type, nullptr, type,
        nullptr, p.n, type, nullptr, p.n, type, &buffers.on_gpu, &buffers.on_host);
  });
  buffers.reserve(p.scratch);
  return {[=, copy = room_for_matrices(p, 1), &cusolver = p.cusolver(),
           geev = SINTER_CUSOLVER(p.dtype, cusolverDnXgeev)](const Portion& at) {
            cusolver.run([&](const Parts& with) {
              buffers.lend(at, at[3], geev, with.handle, with.params, no_left, mode_of(p), p.n,
                           type, at.copy(at.scratch(copy), 0), p.n, type, at[1], type, nullptr, p.n,
                           type, at[2], p.n, type);
            });
          },
          1, true};
}

}  // namespace sinter::calls
