#include "backend/cuda/codegen/routine.hpp"
#include "backend/cuda/runtime/libraries.hpp"
#include "calls/fft/toolkit/cufft.hpp"

namespace sinter::calls {
namespace {

struct OnCufft final : cuda::Routine {
  Verdict accept(const CallSite& /*site*/) const override { return fourier_needs(); }
  CallStep plan(const CallSite& site) const override {
    CallStep step{StepKind::fft, "cuFFT", FourierStep(site).describe()};
    if constexpr (cuda::has_toolkit) {
      if (site.hardware.libraries) step.workspace_bytes = cufft_workspace(site);
    }
    return step;
  }
  backend::Command prepare(const CallSite& site, const passes::Step& step) const override {
    if constexpr (cuda::has_toolkit) return prepare_on_cufft(site, step);
    return {};
  }
};
constexpr OnCufft on_cufft;

}  // namespace

const Routine& fourier_on_cufft = on_cufft;

}  // namespace sinter::calls
