#include "calls/gemm/cuda.hpp"

#include "backend/cuda/codegen/routine.hpp"
#include "backend/cuda/runtime/libraries.hpp"
#include "calls/gemm/kernel.hpp"
#include "calls/gemm/toolkit/cublas.hpp"
#include "calls/gemm/toolkit/cublas_lt.hpp"

namespace sinter::calls {
namespace {

struct InTiles final : cuda::Routine {
  Verdict accept(const CallSite& site) const override {
    if (!suits_tiles(site)) return Refusal{"the matrices are too large or too few for tiles"};
    return gemm_needs(site);
  }
  CallStep plan(const CallSite& site) const override {
    const GemmStep gemm = gemm_step(site).value();
    const std::int64_t table = gemm.is_list ? std::ssize(gemm.products) * GemmStep::entry_bytes : 0;
    return {StepKind::kernel, {}, describe(gemm), table};
  }
  std::vector<cuda::Generated> kernels(const CallSite& site,
                                       const passes::Step& step) const override {
    return {gemm_kernel(gemm_step(site).value(), step)};
  }
};
constexpr InTiles in_tiles;

struct OnCublas final : cuda::Routine {
  Verdict accept(const CallSite& site) const override { return gemm_needs(site); }
  CallStep plan(const CallSite& site) const override {
    const GemmStep gemm = gemm_step(site).value();
    const std::optional workspace = cublas_workspace(gemm, site);
    if (!workspace) fail<DeviceError>("cuBLASLt declines a call that it had accepted");
    return {StepKind::gemm, "cuBLAS", describe(gemm) + "; a generated kernel would be no quicker",
            *workspace};
  }
  backend::Command prepare(const CallSite& site, const passes::Step& step) const override {
    if constexpr (cuda::has_toolkit) {
      const GemmStep gemm = gemm_step(site).value();
      return gemm.needs_cublas_lt() ? prepare_on_cublas_lt(gemm, site, step)
                                    : prepare_on_cublas(gemm, site);
    }
    return {};
  }
};
constexpr OnCublas on_cublas;

}  // namespace

const Routine& gemm_in_tiles = in_tiles;
const Routine& gemm_on_cublas = on_cublas;

std::optional<std::int64_t> cublas_workspace(const GemmStep& gemm, const CallSite& site) {
  if constexpr (cuda::has_toolkit) {
    if (site.hardware.libraries && gemm.needs_cublas_lt()) return cublas_lt_workspace(gemm, site);
  }
  return 0;
}

}  // namespace sinter::calls
