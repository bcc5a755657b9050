// What the methods on cuSOLVER and cuBLAS are written with.
#pragma once

#include "backend/cuda/runtime/libraries.hpp"
#include "calls/blas/toolkit/cublas_handle.hpp"
#include "calls/solver/layout.hpp"
#include "calls/solver/toolkit/cusolver_handle.hpp"

namespace sinter::calls {

/// A routine of either library, which throws if it fails. `Function` is the type of any one
/// dtype's.
template <class Function>
class GpuRoutine {
 public:
  GpuRoutine(const backend::SharedLibrary& library, std::string name)
      : name_(std::move(name)),
        function_(reinterpret_cast<Function*>(library.function(name_.c_str()))) {}

  template <class... Arguments>
  void operator()(Arguments&&... arguments) const {
    using Status = decltype(function_(arguments...));
    const int injected = backend::injected_status(name_);
    check(injected != 0 ? static_cast<Status>(injected) : function_(arguments...), name_.c_str());
  }

 private:
  std::string name_;
  Function* function_;
};

/// The name of a dtype's routine, given that of float64's, such as "cusolverDnDorgqr".
std::string routine_for(DType dtype, std::string_view name);

/// The routine for `dtype` that does what `name` does for float64, or for every dtype.
#define SINTER_CUSOLVER(dtype, name) \
  GpuRoutine<decltype(name)>(cusolver_library(), routine_for(dtype, #name))
#define SINTER_CUBLAS(dtype, name) \
  GpuRoutine<decltype(name)>(cublas_library(), routine_for(dtype, #name))

/// Some consecutive matrices of a batch, in one run.
class Portion {
 public:
  Portion(const SolverArrays& arrays, std::span<std::byte* const> starts, std::byte* workspace,
          std::int64_t first, int size, const cuda::Queue& queue)
      : count(size),
        arrays_(arrays),
        starts_(starts),
        workspace_(workspace),
        first_(first),
        queue_(queue) {}

  const int count;

  /// Its part of an operand or a result, and a part of the scratch memory.
  AnyPointer operator[](std::size_t array) const {
    return {starts_[array] + first_ * arrays_.step(array)};
  }
  AnyPointer scratch(std::int64_t offset) const { return {workspace_ + offset}; }

  /// Copies its part of an array, or only the first `bytes`, and returns `to`.
  AnyPointer copy(AnyPointer to, std::size_t array, std::optional<std::int64_t> bytes = {}) const;

  /// Lists the addresses of an array's matrices in scratch memory, and returns the list.
  AnyPointer list(std::size_t array, std::int64_t offset) const;

  /// Waits for the work so far.
  void wait() const;

 private:
  const SolverArrays& arrays_;
  std::span<std::byte* const> starts_;
  std::byte* workspace_;
  std::int64_t first_;
  const cuda::Queue& queue_;
};

/// One way to call the libraries. It never changes its operands, so a run that fails can start
/// again.
struct GpuJob {
  std::function<void(const Portion&)> run;
  std::int64_t most_at_once = 1;
  bool waits = false;  ///< The library reads from the GPU on the way, so no graph can hold it.
};

/// What a method plans its job from.
struct GpuProblem {
  GpuProblem(const CallSite& site, ScratchLayout& layout);

  SolverStep step;
  DType dtype;
  int m, n, k, vectors;
  bool is_batched;
  std::int64_t at_once;  ///< How many matrices a call takes.
  cuda::Libraries& libraries;
  ScratchLayout& scratch;

  CusolverHandle& cusolver() const { return libraries.get<CusolverHandle>(); }
  CublasHandle& cublas() const;
};

GpuJob triangular_job(const GpuProblem& p, const passes::Matrices& layout);
GpuJob lu_job(const GpuProblem& p);
GpuJob cholesky_job(const GpuProblem& p);
GpuJob qr_job(const GpuProblem& p);
GpuJob svd_job(const GpuProblem& p);
GpuJob eigh_job(const GpuProblem& p);
GpuJob eig_job(const GpuProblem& p);

}  // namespace sinter::calls
