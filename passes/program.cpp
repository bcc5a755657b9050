#include "passes/program.hpp"

#include <boost/container_hash/hash.hpp>

namespace sinter::passes {

std::size_t hash(const Value& value) {
  std::size_t seed = boost::hash_range(value.shape.begin(), value.shape.end());
  const auto mix = [&](const auto&... parts) { (boost::hash_combine(seed, parts), ...); };
  mix(value.recipe.index(), value.dtype, value.input, value.operands);
  std::visit(graph::Overloaded{
                 [&](const graph::Stored& stored) { mix(stored.layout.offset); },
                 [&](const graph::Constant& constant) { mix(constant.value.bits); },
                 [&](graph::Map map) { mix(map.op); },
                 [&](const graph::View& view) {
                   for (const auto& pick : view.picks) mix(pick.start, pick.step, pick.axis);
                 },
                 [](const auto&) {},
             },
             value.recipe);
  return seed;
}

Program prune(Program program) {
  PerValue<bool> needed(program.values.size());
  for (const ValueId output : program.outputs) needed[output] = true;
  for (const ValueId id : program.values.ids_backwards()) {
    if (!needed[id]) continue;
    for (const ValueId operand : program[id].operands) needed[operand] = true;
  }

  std::vector<ValueId> order;
  for (const ValueId id : program.values.ids()) {
    if (needed[id]) order.push_back(id);
  }
  return reorder(std::move(program), order);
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
