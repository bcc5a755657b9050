#include "passes/program.hpp"

namespace sinter::passes {

Program prune(Program program) {
  PerValue<bool> needed(program.values.size());
  for (const ValueId output : program.outputs) needed[output] = true;
  for (const ValueId id : program.values.ids_backwards()) {
    if (!needed[id]) continue;
    for (const ValueId operand : program[id].operands) needed[operand] = true;
  }

  PerValue<Value> kept;
  kept.reserve(program.values.size());
  PerValue<ValueId> renamed(program.values.size());
  for (const ValueId id : program.values.ids()) {
    if (!needed[id]) continue;
    for (ValueId& operand : program.values[id].operands) operand = renamed[operand];
    renamed[id] = kept.add(std::move(program.values[id]));
  }
  for (ValueId& output : program.outputs) output = renamed[output];
  program.values = std::move(kept);
  return program;
}

}  // namespace sinter::passes
