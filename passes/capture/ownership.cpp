#include "passes/capture/ownership.hpp"

#include <algorithm>

#include "graph/ordered.hpp"
#include "passes/capture/early_reads.hpp"
#include "passes/ir/loop.hpp"

namespace sinter::passes {
namespace {

// A value this deep is worth storing even if it holds no buffer that storing would free.
constexpr int long_history = 32;

// A loop's state gains a generation at each step, while a broadcast that is read a few times does
// not, and may be too large to store. So the memory that storing may cost doubles with each.
constexpr int last_generation = 40;
constexpr std::int64_t bytes_to_spend(int generation) {
  return generation < 2 ? 0 : std::int64_t{1 << 19} << generation;
}

int generation_of(const Capture& captured, ValueId id) {
  return captured.nodes[id] ? captured.nodes[id]->generation : 0;
}

PerValue<bool> cheaper_stored_than_pending(const Capture& captured) {
  const Program& program = captured.program;
  std::int64_t largest_output = 0;
  for (const ValueId id : program.outputs) {
    largest_output = std::max(largest_output, program[id].bytes());
  }
  PerValue<std::int64_t> largest_held(program.values.size());
  PerValue<int> depth(program.values.size());
  PerValue<bool> cheaper(program.values.size());
  PerValue<bool> may_be_overwritten(program.values.size());
  for (const ValueId id : program.values.ids()) {
    const Value& value = program[id];
    if (is<graph::Stored>(value.primitive)) largest_held[id] = program.inputs[value.input].bytes;
    for (const ValueId operand : value.operands) {
      largest_held[id] = std::max(largest_held[id], largest_held[operand]);
      depth[id] = std::max(depth[id], depth[operand] + 1);
    }
    // A write that is kept can be in place, and a scatter fills a whole array anyway.
    const bool is_in_place = is_write(value.primitive) && may_be_overwritten[value.operands[0]];
    may_be_overwritten[id] =
        !captured.held_outside[id] &&
        (is<graph::Stored>(value.primitive) ? !captured.shared_outside[value.input] : is_in_place);
    const int generation = generation_of(captured, id);
    cheaper[id] = (generation > 0 || is_in_place || is<graph::Scatter>(value.primitive)) &&
                  !has_results(value.primitive) &&
                  (program.unpadded_bytes(id) <= largest_held[id] + bytes_to_spend(generation) ||
                   (depth[id] > long_history && value.bytes() <= largest_output));
  }
  return cheaper;
}

// An ordered call can never run again, so whatever of it outlives the evaluation must be stored.
bool comes_from_ordered_call(const Program& program, const Value& value) {
  const Value& call = is<graph::Result>(value.primitive) ? program[value.operands[0]] : value;
  return !has_results(value.primitive) && graph::is_ordered(call.primitive);
}

// A recorded body runs once, and may overwrite its operands only if all its results are then kept.
bool comes_from_body(const Program& program, const Value& value) {
  const Value& call = is<graph::Result>(value.primitive) ? program[value.operands[0]] : value;
  return !has_results(value.primitive) &&
         (call_as<Function>(call.primitive) || call_as<Loop>(call.primitive));
}

// What the write to a destination takes whole. It can go straight there, and leave nothing to keep.
ValueId sent_to_caller(const Program& program) {
  ValueId id = program[program.outputs[0]].operands[1];
  while (is_view(program[id].primitive) &&
         program[program[id].operands[0]].size() == program[id].size())
    id = program[id].operands[0];
  return id;
}

// Those of `left_pending`, which lists users before their operands, that are so for the first time.
std::vector<Survivor> new_survivors(const Capture& captured,
                                    std::span<const ValueId> left_pending) {
  PerValue<int> handed_on(captured.program.values.size());
  std::vector<Survivor> survivors;
  for (const ValueId id : left_pending | std::views::reverse) {
    if (const int earlier = generation_of(captured, id); earlier > 0) {
      handed_on[id] = std::min(earlier + 1, last_generation);
      continue;
    }
    handed_on[id] = 1;
    for (const ValueId operand : captured.program[id].operands)
      handed_on[id] = std::max(handed_on[id], handed_on[operand]);
    if (!captured.nodes[id]) continue;
    survivors.push_back({captured.nodes[id]->place, static_cast<std::uint8_t>(handed_on[id])});
  }
  return survivors;
}

}  // namespace

std::vector<Survivor> settle_ownership(Capture& captured, Memory memory) {
  const bool may_store = memory == Memory::ample;
  Program& program = captured.program;
  program.memory = memory;
  // A plan that fails after overwriting an input is finished later, when a destination may be gone.
  const bool has_destination =
      std::ranges::count(program.inputs, graph::Owner::destination, &Input::owner) > 0;
  const std::vector<ValueId> copied =
      has_destination ? std::vector<ValueId>() : store_early_reads(captured);
  const PerValue<bool> worth_storing = cheaper_stored_than_pending(captured);
  PerValue<bool> is_output(program.values.size());
  for (const ValueId view : copied) is_output[view] = true;
  for (const ValueId output : program.outputs) is_output[output] = true;

  PerValue<bool> survives = captured.held_outside;
  std::vector<ValueId> left_pending;
  PerValue<std::optional<ValueId>> holder(program.values.size());
  const ValueId sent = has_destination ? sent_to_caller(program) : ValueId(program.values.size());
  const graph::Owner writable = has_destination ? graph::Owner::destination : graph::Owner::sinter;
  for (const InputId input : program.inputs.ids()) {
    program.inputs[input].donated =
        !captured.shared_outside[input] && program.inputs[input].owner == writable;
  }
  for (const ValueId id : program.values.ids_backwards()) {
    const Value& value = program[id];
    if (is_output[id] || !survives[id]) continue;
    if (is<graph::Stored>(value.primitive)) {
      program.inputs[value.input].donated = false;
      if (holder[id] && !captured.held_outside[id])
        program.inputs[value.input].holder = std::make_shared<const Value>(program[*holder[id]]);
    } else if (comes_from_ordered_call(program, value) ||
               (may_store &&
                (worth_storing[id] || (id != sent && comes_from_body(program, value))))) {
      program.outputs.push_back(id);
    } else {
      if (!is<graph::Constant>(value.primitive)) left_pending.push_back(id);
      if (may_store && id != sent && !has_results(value.primitive) && captured.nodes[id])
        program.values[id].held_as = id;
      program.values[id].is_held_itself = captured.held_outside[id];
      program.values[id].survives = is<graph::Reduce>(value.primitive);
      for (const ValueId operand : value.operands) {
        survives[operand] = true;
        holder[operand] = captured.held_outside[id] ? id : holder[id];
      }
    }
  }
  return new_survivors(captured, left_pending);
}

}  // namespace sinter::passes
