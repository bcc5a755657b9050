#include "calls/solver/cuda.hpp"

#include "backend/cuda/codegen/routine.hpp"
#include "backend/cuda/runtime/libraries.hpp"
#include "calls/solver/kernels.hpp"
#include "calls/solver/toolkit/cusolver.hpp"
#include "calls/solver/toolkit/round_trip.hpp"

namespace sinter::calls {
namespace {

using enum Solver::Method;

struct OnCusolver final : cuda::Routine {
  Verdict accept(const CallSite& site) const override { return library_needs(site); }

  CallStep plan(const CallSite& site) const override {
    const SolverStep solver(site);
    const bool is_batched = goes_as_a_batch(solver);
    const bool is_blas =
        solver.call.method == triangular || (solver.call.method == lu && is_batched);
    CallStep step{StepKind::solver, is_blas ? "cuBLAS" : "cuSOLVER", solver.describe()};
    if (solver.batch > 1) step.description += is_batched ? "; all at once" : "; one at a time";
    if constexpr (cuda::has_toolkit) {
      if (site.hardware.libraries) step.workspace_bytes = cusolver_workspace(site);
    }
    return step;
  }

  backend::Command prepare(const CallSite& site, const passes::Step& step) const override {
    if constexpr (cuda::has_toolkit) return prepare_on_cusolver(site, step);
    return {};
  }

  std::vector<cuda::Generated> kernels(const CallSite& site,
                                       const passes::Step& /*step*/) const override {
    const SolverStep solver(site);
    if (solver.call.method == lu && goes_as_a_batch(solver)) return {batched_lu_kernel(site)};
    if (solver.call.method == lu) return {nan_kernel(site), permutation_kernel(site)};
    if (solver.call.method == svd && solver.call.vectors > 0 && goes_as_a_batch(solver))
      return {adjoint_kernel(site)};
    return {};
  }
};
constexpr OnCusolver on_cusolver;

// cuSOLVER's `eig` takes one matrix at a time, and does much of its work on the host.
struct ByWayOfTheHost final : cuda::Routine {
  Verdict accept(const CallSite& site) const override {
    constexpr std::int64_t longest_side = 128;
    if (SolverStep(site).n > longest_side) return Refusal{"cuSOLVER is quicker"};
    return library_needs(site);
  }
  CallStep plan(const CallSite& site) const override {
    return {StepKind::solver, "LAPACK",
            SolverStep(site).describe() + "; copied to the host and back"};
  }
  backend::Command prepare(const CallSite& site, const passes::Step& /*step*/) const override {
    if constexpr (cuda::has_toolkit) return prepare_round_trip(site);
    return {};
  }
};
constexpr ByWayOfTheHost by_way_of_the_host;

}  // namespace

const Routine& solver_on_cusolver = on_cusolver;
const Routine& solver_by_way_of_the_host = by_way_of_the_host;

bool goes_as_a_batch(const SolverStep& step) {
  // A batched routine gives a matrix one block, or a few, so large ones must be many.
  const bool are_enough = step.batch * 64 >= step.n;
  switch (step.call.method) {
    case lu: return step.m == step.n && are_enough;
    case triangular:
    case cholesky: return step.batch > 1 && are_enough;
    case svd: return step.n <= longest_rotated_side;
    case eigh: return step.batch > 1 || step.n <= longest_rotated_side;
    default: return false;
  }
}

}  // namespace sinter::calls
