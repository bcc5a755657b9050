#include "passes/rewrite/adopt_views.hpp"

#include "passes/ir/alias.hpp"
#include "passes/rewrite/merge_reshapes.hpp"

namespace sinter::passes {

Program adopt_views(Program program) {
  program = merge_reshapes(std::move(program));
  // The input that each value views, unless it is known to have no strides there.
  PerValue<std::optional<InputId>> viewed(program.values.size());
  const auto adopt = [&](ValueId id, bool unless_donated) {
    const std::optional<InputId> input = viewed[id];
    // A second value in the same input would keep a write from being in place.
    if (!input || (unless_donated && program.inputs[*input].donated)) return;
    const std::optional<Alias> found = try_alias(program, id);
    if (!found) return viewed[id].reset();
    Value& view = program.values[id];
    view.primitive = graph::Stored{found->layout};
    view.input = *input;
    view.operands.clear();
  };

  const bool writes = has(program, graph::is_write);
  for (const ValueId id : program.values.ids()) {
    const Value& value = program[id];
    if (is<graph::Stored>(value.primitive)) viewed[id] = value.input;
    if (graph::is_write(value.primitive)) adopt(value.operands[0], false);
    if (!graph::is_view(value.primitive)) continue;
    const Value& whole = program[value.operands[0]];
    if (is<graph::Reshape>(whole.primitive) && value.size() < whole.size())
      adopt(value.operands[0], writes);
    viewed[id] = viewed[value.operands[0]];
  }
  return program;
}

}  // namespace sinter::passes
