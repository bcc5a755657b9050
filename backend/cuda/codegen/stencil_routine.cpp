#include <sinter/inspect.hpp>

#include "backend/cuda/codegen/routine.hpp"
#include "backend/cuda/steps/steps_kernel.hpp"
#include "passes/steps/stencil_call.hpp"

namespace sinter::cuda {
namespace {

struct InOnePass final : Routine {
  // The stencil has the strides of the inputs as they lie, and row-major ones for the rest.
  passes::Verdict accept(const passes::CallSite& site) const override {
    passes::Needs needs;
    for (const passes::ValueId operand : site.value.operands) {
      const bool is_input =
          graph::is<graph::Stored>(site.program[beneath_views(site.program, operand)].primitive);
      needs.operands.push_back(is_input ? passes::lies_anywhere : passes::is_dense);
    }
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
