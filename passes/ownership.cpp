#include "passes/ownership.hpp"

#include <algorithm>

namespace sinter::passes {
namespace {

// A recipe this deep is worth storing even if it holds no buffer that storing would free.
constexpr int long_recipe = 32;

PerValue<bool> cheaper_stored_than_pending(const Program& program) {
  std::int64_t largest_output = 0;
  for (const ValueId id : program.outputs) {
    largest_output = std::max(largest_output, program[id].bytes());
  }
  PerValue<std::int64_t> largest_held(program.values.size());
  PerValue<int> depth(program.values.size());
  PerValue<bool> cheaper(program.values.size());
  for (const ValueId id : program.values.ids()) {
    const Value& value = program[id];
    if (is<graph::Stored>(value.recipe)) largest_held[id] = program.inputs[value.input].bytes;
    for (const ValueId operand : value.operands) {
      largest_held[id] = std::max(largest_held[id], largest_held[operand]);
      depth[id] = std::max(depth[id], depth[operand] + 1);
    }
    cheaper[id] = !is<graph::Stored, graph::BatchNorm>(value.recipe) &&
                  (value.bytes() <= largest_held[id] ||
                   (depth[id] > long_recipe && value.bytes() <= largest_output));
  }
  return cheaper;
}

}  // namespace

void settle_ownership(Capture& captured) {
  Program& program = captured.program;
  const PerValue<bool> worth_storing = cheaper_stored_than_pending(program);
  PerValue<bool> is_output(program.values.size());
  for (const ValueId output : program.outputs) is_output[output] = true;

  PerValue<bool> survives = captured.held_outside;
  Table<InputId, long> dying_references(program.inputs.size());
  for (const ValueId id : program.values.ids_backwards()) {
    const Value& value = program[id];
    if (is_output[id]) continue;
    if (!survives[id]) {
      if (is<graph::Stored>(value.recipe)) ++dying_references[value.input];
    } else if (captured.nodes[id]->computed_before && worth_storing[id]) {
      program.outputs.push_back(id);
    } else {
      program.values[id].survives = is<graph::Reduce>(value.recipe);
      for (const ValueId operand : value.operands) survives[operand] = true;
    }
  }
  for (const InputId input : program.inputs.ids()) {
    program.inputs[input].expendable =
        dying_references[input] == captured.buffers[input]->use_count();
  }
}

}  // namespace sinter::passes
