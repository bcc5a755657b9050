#include "passes/ir/loop.hpp"

#include <algorithm>

#include <fmt/format.h>

#include "passes/ir/amounts.hpp"

namespace sinter::passes {

graph::Types Function::results(const graph::Types& /*operands*/) const {
  graph::Types types;
  for (const ValueId id : body.outputs) types.push_back({body[id].dtype, body[id].shape});
  return types;
}

graph::Types Loop::results(const graph::Types& operands) const {
  return {operands.begin(), operands.begin() + static_cast<std::ptrdiff_t>(states)};
}

void Loop::write_key(graph::KeyWriter& key) const {
  key.put(states, numbers, has_condition);
  for (const bool dense : is_dense) key.put(dense);
  for (const std::uint64_t word : body_key) key.put(word);
}

std::string describe(const LoopPlan& loop) {
  const std::int64_t steps = count_in(loop.steps.value);
  const std::string all = loop.has_condition ? "steps while the condition holds"
                                             : counted(static_cast<std::size_t>(steps), "step");
  if (!loop.obstacle.empty()) return fmt::format("{}, not fused because {}", all, loop.obstacle);
  return fmt::format("{}, fused {} to a pass", all, std::min(steps, loop.depth));
}

bool checks_indices(const Plan& plan) {
  return has(plan.program, graph::is<graph::CheckIndex>) ||
         std::ranges::any_of(plan.steps, [](const Step& step) {
           return loop_of(step) && checks_indices(loop_of(step)->pass);
         });
}

}  // namespace sinter::passes
