#include "passes/writes/find_stacks.hpp"

#include <algorithm>

#include "passes/ir/budget.hpp"

namespace sinter::passes {
namespace {

using graph::View;

constexpr std::int64_t most_slabs = 32;
constexpr std::int64_t least_slab = 256;  // In elements.
constexpr std::int64_t least_run = 8;     // Of a slab's neighbours in memory.
constexpr std::int64_t few_channels = 4;  // Interleaved, they are as quickly chosen among.

// The axis along which an update replaces one whole slab, if it does.
std::optional<std::size_t> slab_axis(const Program& program, const Value& value) {
  const auto* update = value.as<graph::Update>();
  if (!update) return std::nullopt;
  const Value& part = program[value.operands[1]];
  std::optional<std::size_t> found;
  std::optional<std::size_t> last;  // The part's axes must be in order.
  std::int64_t run = 1;
  for (std::size_t axis = 0; axis < value.shape.size(); ++axis) {
    const View::Pick& pick = update->region.picks[axis];
    if (value.shape[axis] == 1) continue;
    if (pick.step == 0 && !found) {
      found = axis;
      continue;
    }
    if (pick.step != 1 || part.shape[pick.axis] != value.shape[axis] || pick.axis <= last)
      return std::nullopt;
    last = pick.axis;
    if (found) run *= value.shape[axis];
  }
  if (!found || value.shape[*found] > most_slabs || part.size() < least_slab) return std::nullopt;
  if (run < least_run && value.shape[*found] <= few_channels) return std::nullopt;
  return found;
}

// The updates in runs that write at least most of an array's slabs.
Stacks find_runs(const Program& program) {
  Stacks runs;
  PerValue<std::int64_t> length(program.values.size());
  for (const Value& value : program.values) {
    const ValueId id = runs.add(slab_axis(program, value));
    if (runs[id])
      length[id] = 1 + (runs[value.operands[0]] == runs[id] ? length[value.operands[0]] : 0);
  }
  PerValue<bool> is_continued(program.values.size());
  for (const ValueId id : program.values.ids_backwards()) {
    if (!runs[id]) continue;
    if (is_continued[id] || 4 * length[id] >= 3 * program[id].shape[*runs[id]]) {
      if (length[id] > 1) is_continued[program[id].operands[0]] = true;
    } else {
      runs[id].reset();
    }
  }
  return runs;
}

// Each op is repeated for every slab, so only so many are taken in.
void add_maps(const Program& program, Stacks& stacks) {
  PerValue<std::int64_t> weight(program.values.size());
  for (const ValueId id : program.values.ids()) {
    const Value& value = program[id];
    if (!is<graph::Map>(value.primitive)) continue;
    for (const ValueId operand : value.operands) {
      if (!stacks[operand] || program[operand].shape != value.shape) continue;
      stacks[id] = stacks[operand];
      weight[id] = std::max(
          weight[id], weight[operand] + budget::weight(program, value) * value.shape[*stacks[id]]);
    }
    if (weight[id] > budget::weight_per_kernel / 2) stacks[id].reset();
  }
}

// Whatever else reads a stack would compute it again, unless it is stored anyway.
void drop_those_needed_whole(const Program& program, Stacks& stacks) {
  PerValue<bool> is_output(program.values.size());
  for (const ValueId output : program.outputs) is_output[output] = true;
  for (const ValueId id : program.values.ids_backwards()) {
    const Value& user = program[id];
    for (const ValueId operand : user.operands) {
      if (!stacks[operand] || is_output[operand] || takes_slabs(user, *stacks[operand])) continue;
      if (stacks[id] != stacks[operand] || user.shape != program[operand].shape)
        stacks[operand].reset();
    }
  }
}

// A map is a stack only while one of its operands still is.
void drop_lone_maps(const Program& program, Stacks& stacks) {
  for (const ValueId id : program.values.ids()) {
    const auto is_stack = [&](ValueId operand) { return stacks[operand].has_value(); };
    if (is<graph::Map>(program[id].primitive) &&
        std::ranges::none_of(program[id].operands, is_stack))
      stacks[id].reset();
  }
}

}  // namespace

bool takes_slabs(const Value& user, std::size_t axis) {
  if (const auto* view = user.as<View>()) return view->picks[axis].step == 0;
  const auto* reduce = user.as<graph::Reduce>();
  return reduce && reduce->axes == graph::AxisSet().set(axis) &&
         budget::can_unroll(reduce->combiner, user.dtype);
}

Stacks find_stacks(const Program& program) {
  if (program.memory == Memory::scarce || !has(program, is<graph::Update>)) return {};
  Stacks stacks = find_runs(program);
  add_maps(program, stacks);
  drop_those_needed_whole(program, stacks);
  drop_lone_maps(program, stacks);
  return std::ranges::any_of(stacks, &std::optional<std::size_t>::has_value) ? stacks : Stacks();
}

}  // namespace sinter::passes
