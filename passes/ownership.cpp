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
    cheaper[id] = !is<graph::Stored, graph::Constant>(value.recipe) && !has_results(value.recipe) &&
                  (value.bytes() <= largest_held[id] ||
                   (depth[id] > long_recipe && value.bytes() <= largest_output));
  }
  return cheaper;
}

}  // namespace

std::vector<ValueId> settle_ownership(Capture& captured) {
  Program& program = captured.program;
  const PerValue<bool> worth_storing = cheaper_stored_than_pending(program);
  PerValue<bool> is_output(program.values.size());
  for (const ValueId output : program.outputs) is_output[output] = true;

  PerValue<bool> survives = captured.held_outside;
  std::vector<ValueId> left_pending;
  // A plan that fails after overwriting an input is finished later, when a destination may be gone.
  const bool has_destination =
      std::ranges::count(program.inputs, graph::Owner::destination, &Input::owner) > 0;
  const graph::Owner writable = has_destination ? graph::Owner::destination : graph::Owner::sinter;
  for (const InputId input : program.inputs.ids()) {
    program.inputs[input].expendable =
        !captured.shared_outside[input] && program.inputs[input].owner == writable;
  }
  for (const ValueId id : program.values.ids_backwards()) {
    const Value& value = program[id];
    if (is_output[id] || !survives[id]) continue;
    if (is<graph::Stored>(value.recipe)) {
      program.inputs[value.input].expendable = false;
    } else if (is<graph::GemmList>(value.recipe) ||
               (worth_storing[id] && captured.nodes[id]->computed_before)) {
      // A list's results are views of it, so one of them is as costly as all.
      program.outputs.push_back(id);
    } else {
      if (!is<graph::Constant>(value.recipe)) left_pending.push_back(id);
      program.values[id].survives = is<graph::Reduce>(value.recipe);
      for (const ValueId operand : value.operands) survives[operand] = true;
    }
  }
  return left_pending;
}

}  // namespace sinter::passes
