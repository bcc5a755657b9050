#include "passes/ir/program.hpp"

namespace sinter::passes {

std::int64_t Program::unpadded_bytes(ValueId id) const {
  std::int64_t bytes = itemsize(values[id].dtype);
  for (const std::int64_t extent : values[id].shape) bytes *= lengths.of(extent).planned();
  return bytes;
}

bool matches(const Program& program, const Number& number, const graph::BitPattern& pattern) {
  return number.variable ? program.guards->ask(*number.variable, pattern)
                         : pattern.matches(number.value);
}

PerValue<int> count_uses(const Program& program) {
  PerValue<int> uses(program.values.size());
  for (const ValueId output : program.outputs) ++uses[output];
  for (const Value& value : program.values) {
    for (const ValueId operand : value.operands) ++uses[operand];
  }
  return uses;
}

Program dce(Program program) {
  const PerValue<bool> needed = needed_for(program, program.outputs);
  PerValue<ValueId> renamed(program.values.size());
  // A routine writes all its results, whether or not they are read.
  const auto is_written = [&](const Value& value) {
    return is<graph::Result>(value.primitive) && needed[value.operands[0]] &&
           program[renamed[value.operands[0]]].routing;
  };
  std::size_t kept = 0;
  for (const ValueId id : program.values.ids()) {
    if (!needed[id] && !is_written(program[id])) continue;
    for (ValueId& operand : program.values[id].operands) operand = renamed[operand];
    renamed[id] = ValueId(kept++);
    if (renamed[id] != id) program.values[renamed[id]] = std::move(program.values[id]);
  }
  program.values.truncate(kept);
  for (ValueId& output : program.outputs) output = renamed[output];
  return program;
}

Program reorder(Program program, const std::vector<ValueId>& order) {
  PerValue<Value> ordered;
  ordered.reserve(order.size());
  PerValue<ValueId> renamed(program.values.size());
  for (const ValueId id : order) {
    for (ValueId& operand : program.values[id].operands) operand = renamed[operand];
    renamed[id] = ordered.add(std::move(program.values[id]));
  }
  for (ValueId& output : program.outputs) output = renamed[output];
  program.values = std::move(ordered);
  return program;
}

}  // namespace sinter::passes
