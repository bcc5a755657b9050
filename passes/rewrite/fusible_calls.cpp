#include "passes/rewrite/fusible_calls.hpp"

#include <algorithm>

#include "passes/ir/alias.hpp"
#include "passes/ir/routine.hpp"

namespace sinter::passes {
namespace {

bool is_computed_by_points(const Value& value) {
  return is<graph::Map, graph::Roll, graph::Gather, graph::Update, graph::Iota>(value.primitive);
}

// The one operand that a value reads through once, if it has one.
std::optional<ValueId> streamed_by(const Program& program, const Value& value) {
  if (is<graph::Reduce>(value.primitive)) return value.operands[0];
  const CallWithRoutines* call = call_with_routines(value.primitive);
  if (!call) return std::nullopt;
  graph::Types operands;
  for (const ValueId id : value.operands)
    operands.push_back({program[id].dtype, program[id].shape});
  const std::optional<std::size_t> position = call->streamed_operand(operands);
  return position ? std::optional(value.operands[*position]) : std::nullopt;
}

// Whether a value has an element for each of its operand's, with no axis reversed or cut in two.
bool keeps_axes_whole(const Value& value, const Value& operand) {
  if (value.size() != operand.size()) return false;
  if (const auto* view = value.as<graph::View>())
    return std::ranges::all_of(view->picks,
                               [](const graph::View::Pick& pick) { return pick.step >= 0; });
  const auto axes = [](const Shape& shape) {
    return std::ssize(shape) - std::ranges::count(shape, 1);
  };
  return is<graph::Map>(value.primitive) ||
         (is<graph::Reshape>(value.primitive) && axes(value.shape) <= axes(operand.shape));
}

// The values whose elements all go to reductions that can share one sweep, and nowhere else.
PerValue<bool> find_only_reduced(const Program& program) {
  struct Fate {
    std::optional<ValueId> reduced_as = {};  // The operand of those reductions.
    graph::AxisSet axes = {};
    bool is_stored = false;
  };
  PerValue<Fate> fates(program.values.size());
  for (const ValueId id : program.outputs) fates[id].is_stored = true;
  PerValue<bool> only_reduced(program.values.size());
  for (const ValueId id : program.values.ids_backwards()) {
    const Value& value = program[id];
    only_reduced[id] = fates[id].reduced_as && !fates[id].is_stored;
    const std::optional<ValueId> streamed = streamed_by(program, value);
    const auto* reduce = value.as<graph::Reduce>();
    for (const ValueId operand : value.operands) {
      Fate onward{.is_stored = true};
      if (operand == streamed) onward = {operand, reduce ? reduce->axes : graph::AxisSet()};
      if (keeps_axes_whole(value, program[operand])) onward = fates[id];
      Fate& fate = fates[operand];
      onward.is_stored |=
          fate.is_stored ||
          (fate.reduced_as && (fate.reduced_as != onward.reduced_as || fate.axes != onward.axes));
      fate = onward;
    }
  }
  return only_reduced;
}

// The values that nothing but one user has computed. What follows a call may be its epilogue.
PerValue<bool> find_pending(const Program& program) {
  const PerValue<int> uses = count_uses(program);
  PerValue<bool> follows_call;
  PerValue<bool> pending;
  for (const ValueId id : program.values.ids()) {
    const Value& value = program[id];
    follows_call.add(comes_from_call(value.primitive) ||
                     (!is<graph::Reduce>(value.primitive) &&
                      std::ranges::any_of(value.operands, [&](ValueId operand) {
                        return follows_call[operand] && program[operand].size() == value.size();
                      })));
    pending.add(uses[id] == 1 && is_computed_by_points(value) && !follows_call[id]);
  }
  return pending;
}

}  // namespace

PerValue<std::optional<Fusible>> find_fusible_calls(const Program& program, const Options& options,
                                                    const Hardware& hardware) {
  PerValue<std::optional<Fusible>> fusible(program.values.size());
  if (!options.fuse) return fusible;
  PerValue<int> readers(program.values.size());
  PerValue<bool> is_read(program.values.size());
  for (const Value& value : program.values) {
    if (graph::is_view(value.primitive)) continue;
    for (const ValueId operand : value.operands) is_read[beneath_views(program, operand)] = true;
    if (const auto array = streamed_by(program, value)) ++readers[beneath_views(program, *array)];
  }
  const PerValue<bool> only_reduced = find_only_reduced(program);
  const PerValue<bool> pending = find_pending(program);
  for (const ValueId id : program.values.ids()) {
    const Value& value = program[id];
    const CallWithRoutines* call = call_with_routines(value.primitive);
    if (!call) continue;
    if (const std::optional<ValueId> streamed = streamed_by(program, value)) {
      if (call->computes_operand({program, value, id, options, hardware}, *streamed)) continue;
      const ValueId array = beneath_views(program, *streamed);
      if (is_computed_by_points(program[array]) || fusible[array] || readers[array] > 1) {
        fusible[id] = {"it then fuses with other work on its matrix", true};
        continue;
      }
    }
    Neighbours neighbours{{}, only_reduced[id], !is_read[id]};
    for (const ValueId operand : value.operands) {
      const ValueId array = beneath_views(program, operand);
      neighbours.is_pending.push_back(pending[array]);
      neighbours.is_alone &= is<graph::Stored>(program[array].primitive);
    }
    if (auto reason =
            call->reason_to_decompose({program, value, id, options, hardware}, neighbours))
      fusible[id] = {std::move(*reason), only_reduced[id]};
  }
  return fusible;
}

}  // namespace sinter::passes
