#include "passes/ir/plan.hpp"

#include <algorithm>

namespace sinter::passes {

bool Step::calls_library() const {
  if (const auto* gemm = std::get_if<GemmStep>(&work)) return !gemm->tiling;
  if (const auto* sort = std::get_if<SortStep>(&work)) return sort->sort.radix_bits > 0;
  return std::holds_alternative<LayerStep>(work);
}

std::vector<Launch> launches(const Plan& plan) {
  std::vector<Launch> all;
  for (const Step& step : plan.steps) {
    if (!step.joins_previous) all.emplace_back(&step, 0);
    all.back() = {all.back().data(), &step + 1};
  }
  return all;
}

bool touches_callers_memory(const Plan& plan) {
  return std::ranges::any_of(
      plan.program.inputs, [](const Input& input) { return input.owner != graph::Owner::sinter; });
}

std::set<InputId> overwritten_inputs(const Plan& plan) {
  std::set<InputId> inputs;
  const auto note = [&](SlotId slot) {
    if (const auto input = plan.slots[slot].input) inputs.insert(*input);
  };
  for (const Step& step : plan.steps) {
    for (const ValueId written : step.writes) note(plan.slot_of[written]);
    if (step.workspace) note(*step.workspace);
  }
  return inputs;
}

}  // namespace sinter::passes
