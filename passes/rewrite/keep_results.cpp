#include "passes/rewrite/keep_results.hpp"

namespace sinter::passes {

void keep(Program& program, ValueId id) {
  const std::optional<ValueId> held_as = std::exchange(program.values[id].held_as, {});
  if (!held_as) return;
  program.outputs.push_back(id);
  program.kept.push_back(*held_as);
}

Program keep_results(Program program) {
  for (const ValueId id : program.values.ids()) {
    if (comes_from_call(program[id].primitive)) keep(program, id);
  }
  return program;
}

}  // namespace sinter::passes
