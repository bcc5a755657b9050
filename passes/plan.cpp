#include "passes/plan.hpp"

#include <algorithm>

#include "passes/adopt_views.hpp"
#include "passes/alternate_directions.hpp"
#include "passes/assign_memory.hpp"
#include "passes/delay_writes.hpp"
#include "passes/expand_calls.hpp"
#include "passes/fold_epilogues.hpp"
#include "passes/fold_short_axes.hpp"
#include "passes/make_step.hpp"
#include "passes/merge_common.hpp"
#include "passes/place_operands.hpp"
#include "passes/plan_writes.hpp"
#include "passes/rescale_sums.hpp"
#include "passes/share_launches.hpp"
#include "passes/simplify.hpp"
#include "passes/split_column_sums.hpp"
#include "passes/verify.hpp"
#include "passes/write_directly.hpp"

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

Plan make_plan(Program program, const Options& options, const Hardware& hardware,
               const PassObserver& observe) {
  const auto run = [&](const char* name, auto pass, auto&... arguments) {
    program = verified(name, pass(std::move(program), arguments...));
    if (observe) observe(name, program);
  };
  std::set<std::string> remarks;
  run("written", std::identity());
  run("expand_calls", expand_calls, options, hardware, remarks);
  run("adopt_views", adopt_views);
  run("simplify", simplify);
  run("merge_common", merge_common);
  run("rescale_sums", rescale_sums, options, hardware);
  run("prune", prune);
  run("place_operands", place_operands);
  run("fold_epilogues", fold_epilogues, options, hardware);
  if (has(program, graph::is_write)) {
    run("delay_writes", delay_writes);
    run("plan_writes", plan_writes, options);
    // A write in place keeps its array's strides, which its readers may be unable to address.
    run("place_operands", place_operands);
    run("write_directly", write_directly);
  }
  run("fold_short_axes", fold_short_axes, options);
  run("split_column_sums", split_column_sums, options, hardware);

  const Fusion fusion = fuse(program, options, hardware);
  Plan plan{std::move(program), fusion.roots, std::move(remarks)};
  for (const Group& group : fusion.groups) {
    plan.steps.push_back(make_step(plan.program, fusion, group, options, hardware));
  }
  for (const ValueId output : plan.program.outputs) {
    plan.outputs.push_back(alias(plan.program, output));
  }
  if (options.fuse) share_launches(plan, hardware);
  alternate_directions(plan, hardware);
  assign_memory(plan);
  return verified(std::move(plan));
}

}  // namespace sinter::passes
