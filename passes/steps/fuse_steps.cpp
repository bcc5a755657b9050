#include "passes/steps/fuse_steps.hpp"

#include "passes/steps/stencil_plan.hpp"

namespace sinter::passes {

void fuse_steps(LoopPlan& loop, const Program& body, std::int64_t steps) {
  States states;
  for (const Value& value : body.values) {
    const bool is_state =
        is<graph::Stored>(value.primitive) && number(value.input) < body.outputs.size();
    states.add(is_state ? std::optional(number(value.input)) : std::nullopt);
  }
  try {
    if (steps < 2) throw NotAStencil{"there is only one"};
    loop.pass = plan_as_stencil(body, states, loop.pass, steps);
  } catch (NotAStencil& refusal) {
    loop.obstacle = std::move(refusal.reason);
    return;
  }
  const FusedSteps& fused = fused_steps_of(loop.pass);
  loop.depth = fused.depth;
  for (std::size_t state = 0; const ValueId next : loop.pass.program.outputs) {
    const Field* field = fused.stencil.field_in(next);
    loop.is_written_last[state++] = field && field->is_written_last;
  }
}

}  // namespace sinter::passes
