#include "passes/adopt_views.hpp"

#include "passes/alias.hpp"

namespace sinter::passes {
namespace {

void adopt(Program& program, ValueId id, bool unless_expendable) {
  const std::optional<Alias> found = try_alias(program, id);
  if (!found || !is<graph::Stored>(program[found->base].recipe)) return;
  const InputId input = program[found->base].input;
  // A second value in the same input would keep a write from being in place.
  if (unless_expendable && program.inputs[input].expendable) return;
  Value& view = program.values[id];
  view.recipe = graph::Stored{found->layout};
  view.input = input;
  view.operands.clear();
}

}  // namespace

Program adopt_views(Program program) {
  const bool writes = has(program, graph::is_write);
  for (const Value& value : program.values) {
    if (graph::is_write(value.recipe)) adopt(program, value.operands[0], false);
    if (!is<graph::View>(value.recipe)) continue;
    const Value& whole = program[value.operands[0]];
    if (is<graph::Reshape>(whole.recipe) && value.size() < whole.size())
      adopt(program, value.operands[0], writes);
  }
  return program;
}

}  // namespace sinter::passes
