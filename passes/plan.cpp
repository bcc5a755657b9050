#include "passes/plan.hpp"

#include "passes/adopt_views.hpp"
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
#include "passes/verify.hpp"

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

Plan make_plan(Program program, const Options& options, const Hardware& hardware) {
  program = verified("capture", std::move(program));
  std::set<std::string> remarks;
  program = verified("expand_calls", expand_calls(std::move(program), options, hardware, remarks));
  program = verified("adopt_views", adopt_views(std::move(program)));
  program = verified("simplify", simplify(std::move(program)));
  program = verified("merge_common", merge_common(std::move(program)));
  program = verified("rescale_sums", rescale_sums(std::move(program), options, hardware));
  program = verified("prune", prune(std::move(program)));
  program = verified("place_operands", place_operands(std::move(program)));
  program = verified("fold_epilogues", fold_epilogues(std::move(program), options, hardware));
  if (has(program, graph::is_write)) {
    program = verified("delay_writes", delay_writes(std::move(program)));
    program = verified("plan_writes", plan_writes(std::move(program), options));
    // A write in place keeps its array's strides, which its readers may be unable to address.
    program = verified("place_operands", place_operands(std::move(program)));
  }
  program = verified("fold_short_axes", fold_short_axes(std::move(program), options));

  const Fusion fusion = fuse(program, options, hardware);
  Plan plan{std::move(program), fusion.roots, std::move(remarks)};
  for (const Group& group : fusion.groups) {
    plan.steps.push_back(make_step(plan.program, fusion, group, options, hardware));
  }
  for (const ValueId output : plan.program.outputs) {
    plan.outputs.push_back(alias(plan.program, output));
  }
  if (options.fuse) share_launches(plan, hardware);
  assign_memory(plan);
  return verified(std::move(plan));
}

}  // namespace sinter::passes
