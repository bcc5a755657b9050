#include "passes/plan/make_plan.hpp"

#include <algorithm>

#include "passes/fusion/choose_roots.hpp"
#include "passes/plan/alternate_directions.hpp"
#include "passes/plan/assign_memory.hpp"
#include "passes/plan/chain_writes.hpp"
#include "passes/plan/free_early.hpp"
#include "passes/plan/fuse_horizontally.hpp"
#include "passes/plan/make_step.hpp"
#include "passes/plan/nest_reductions.hpp"
#include "passes/plan/overlap_collectives.hpp"
#include "passes/plan/plan_loop.hpp"
#include "passes/plan/prefetch_inputs.hpp"
#include "passes/plan/verify.hpp"
#include "passes/rewrite/adopt_views.hpp"
#include "passes/rewrite/cse.hpp"
#include "passes/rewrite/expand_calls.hpp"
#include "passes/rewrite/keep_results.hpp"
#include "passes/rewrite/online_softmax.hpp"
#include "passes/rewrite/open_bodies.hpp"
#include "passes/rewrite/place_operands.hpp"
#include "passes/rewrite/recognise_idioms.hpp"
#include "passes/rewrite/rewrite_calls.hpp"
#include "passes/rewrite/simplify.hpp"
#include "passes/rewrite/split_column_sums.hpp"
#include "passes/rewrite/split_mixed_reductions.hpp"
#include "passes/rewrite/unroll_reductions.hpp"
#include "passes/rewrite/untranspose_sums.hpp"
#include "passes/steps/fuse_stages.hpp"
#include "passes/writes/delay_writes.hpp"
#include "passes/writes/plan_writes.hpp"
#include "passes/writes/split_stacks.hpp"
#include "passes/writes/write_directly.hpp"

namespace sinter::passes {
namespace {

// Each wall and each corner computes its array again. If one kernel cannot hold all that, a second
// launch for the walls costs far less than storing pieces of the array's expression.
Program plan_writes_within_budget(Program program, const Options& options) {
  Program fused = plan_writes(program, options, Walls::fused);
  if (std::ranges::none_of(fused.values, &Value::is_wall)) return fused;
  const Roots roots = choose_roots(place_operands(fused), options);
  if (std::ranges::count(roots.reasons, Reason::over_budget) == 0) return fused;
  return plan_writes(std::move(program), options, Walls::in_place);
}

}  // namespace

Plan make_body_plan(Program program, const Options& options, const Hardware& hardware,
                    const PassObserver& observe) {
  const auto run = [&](const char* name, auto pass, auto&... arguments) {
    program = verified(name, pass(std::move(program), arguments...));
    if (observe) observe(name, program);
  };
  std::set<std::string> remarks;
  // Users see the names of the stages, so some differ from those of their passes.
  program = verified("recognise_idioms",
                     recognise_idioms(std::move(program), options, hardware, remarks));
  run("expand_calls", expand_calls, options, hardware, remarks);
  run("adopt_views", adopt_views);
  run("simplify", simplify);
  run("merge_common", cse);
  program = untranspose_sums(std::move(program), options);
  if (const Stacks stacks = options.fuse ? find_stacks(program) : Stacks(); stacks.size() > 0)
    run("split_stacks", split_stacks, stacks);
  run("rescale_sums", online_softmax, options, hardware);
  run("prune", dce);
  run("place_operands", place_operands);
  run("fold_epilogues", rewrite_calls, options, hardware);
  program = keep_results(std::move(program));
  if (has(program, graph::is_write)) {
    run("delay_writes", delay_writes);
    run("plan_writes", plan_writes_within_budget, options);
    // A write in place keeps its array's strides, which its readers may be unable to address.
    run("place_operands", place_operands);
    run("write_directly", write_directly);
  }
  program = split_mixed_reductions(std::move(program), options, hardware);
  run("fold_short_axes", unroll_reductions, options, hardware);
  run("split_column_sums", split_column_sums, options, hardware);

  const Fusion fusion = fuse(program, options, hardware);
  Plan plan{std::move(program), options, hardware, fusion.roots.reasons, std::move(remarks)};
  for (const Group& group : fusion.groups) {
    plan.steps.push_back(make_step(plan.program, fusion, group, options, hardware));
  }
  forget_bodies(plan.program);
  for (const ValueId output : plan.program.outputs) {
    plan.outputs.push_back(alias(plan.program, output));
  }
  if (options.fuse && hardware.is_gpu()) nest_reductions(plan);
  free_early(plan);
  if (hardware.is_gpu()) overlap_collectives(plan);
  if (options.fuse) fuse_horizontally(plan, hardware);
  alternate_directions(plan, hardware);
  assign_memory(plan);
  if (options.fuse) chain_writes(plan);
  prefetch_inputs(plan);
  return verified(std::move(plan));
}

Plan make_plan(Program program, const Options& options, const Hardware& hardware,
               const PassObserver& observe) {
  if (observe) observe("written", program);
  program = open_bodies(verified("written", std::move(program)));
  const auto plan_of = [&](const Program& any) { return make_body_plan(any, options, hardware); };
  if (std::optional staged = fuse_stages(program, options, hardware, plan_of)) {
    program = std::move(*staged);
    if (observe) observe("fuse_stages", program);
  }
  Plan plan = make_body_plan(std::move(program), options, hardware, observe);
  return share_an_arena(plan) ? verified(std::move(plan)) : std::move(plan);
}

}  // namespace sinter::passes
