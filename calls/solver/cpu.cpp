#include "backend/cpu/routine.hpp"
#include "calls/solver/lapack.hpp"

namespace sinter::calls {
namespace {

struct OnLapack final : cpu::Routine {
  Verdict accept(const CallSite& site) const override { return library_needs(site); }
  CallStep plan(const CallSite& site) const override {
    return {StepKind::solver, "LAPACK", SolverStep(site).describe(),
            LapackJob(site).workspace_bytes()};
  }
  backend::Command prepare(const CallSite& site, const passes::Step& step) const override {
    return [job = LapackJob(site), &step](const backend::Bindings& memory) {
      job.run(job.arrays().starts(memory), memory.workspace(step));
    };
  }
};
constexpr OnLapack on_lapack;

}  // namespace

const Routine& solver_on_lapack = on_lapack;

}  // namespace sinter::calls
