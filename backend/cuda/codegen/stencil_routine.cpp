#include <sinter/inspect.hpp>

#include "backend/cuda/codegen/routine.hpp"
#include "backend/cuda/steps/steps_kernel.hpp"
#include "passes/steps/stencil_call.hpp"

namespace sinter::cuda {
namespace {

struct InOnePass final : Routine {
  passes::Verdict accept(const passes::CallSite& site) const override {
    passes::Needs needs;
    for (const bool is_row_major : site.call<passes::StencilCall>().is_row_major)
      needs.operands.push_back(is_row_major ? passes::is_dense : passes::lies_anywhere);
    return needs;
  }

  passes::CallStep plan(const passes::CallSite& site) const override {
    return {StepKind::kernel, {}, describe(site.call<passes::StencilCall>().fused)};
  }

  std::vector<Generated> kernels(const passes::CallSite& site,
                                 const passes::Step& step) const override {
    passes::FusedSteps fused = site.call<passes::StencilCall>().fused;
    const std::vector<passes::Alias> arrays = site.arrays();
    for_each_array(fused.stencil, [&](passes::Place& place) {
      const auto& [base, layout] = arrays[number(place.array)];
      place.array = base;
      place.offset = place.offset + layout.offset;
    });
    return {generate_steps(fused, site.program, step)};
  }
};
constexpr InOnePass in_one_pass;

}  // namespace
}  // namespace sinter::cuda

std::vector<const sinter::passes::Routine*> sinter::passes::StencilCall::routines() const {
  return {&cuda::in_one_pass};
}
