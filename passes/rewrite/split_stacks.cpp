#include "passes/rewrite/split_stacks.hpp"

#include <algorithm>
#include <map>

#include "graph/view.hpp"
#include "passes/ir/budget.hpp"
#include "passes/rewrite/cse.hpp"
#include "passes/rewrite/simplify.hpp"

namespace sinter::passes {
namespace {

using graph::View;

constexpr std::int64_t most_slabs = 32;
constexpr std::int64_t least_slab = 256;  // In elements.
constexpr std::int64_t least_run = 8;     // Of a slab's neighbours in memory.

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
  if (!found || value.shape[*found] > most_slabs || part.size() < least_slab || run < least_run)
    return std::nullopt;
  return found;
}

// The updates in runs that write at least most of an array's slabs.
PerValue<bool> find_stacks(const Program& program) {
  PerValue<std::int64_t> length(program.values.size());
  for (const ValueId id : program.values.ids()) {
    const std::optional axis = slab_axis(program, program[id]);
    if (!axis) continue;
    const ValueId base = program[id].operands[0];
    length[id] = 1 + (slab_axis(program, program[base]) == axis ? length[base] : 0);
  }
  PerValue<bool> in_stack(program.values.size());
  for (const ValueId id : program.values.ids_backwards()) {
    if (length[id] == 0) continue;
    if (4 * length[id] >= 3 * program[id].shape[slab_axis(program, program[id]).value()])
      in_stack[id] = true;
    if (in_stack[id] && length[id] > 1) in_stack[program[id].operands[0]] = true;
  }
  return in_stack;
}

Shape without(const Shape& shape, std::size_t left_out) {
  Shape rest;
  for (std::size_t axis = 0; axis < shape.size(); ++axis) {
    if (axis != left_out) rest.push_back(shape[axis]);
  }
  return rest;
}

// The view of an array of `shape` that is its slab at `place` along `axis`.
View slab_view(const Shape& shape, std::size_t axis, std::int64_t place) {
  View view = graph::identity_view(without(shape, axis));
  view.picks.insert(view.picks.begin() + static_cast<std::ptrdiff_t>(axis), {.start = place});
  return view;
}

struct Stack {
  std::size_t axis;
  std::vector<ValueId> slabs;  // They lack that axis.
  int weight = 0;              // Of the ops that have been repeated for each slab.
};

// Adds the slabs of each value beside it. Whichever form nothing reads is dropped afterwards.
class Splitter {
 public:
  ValueId add(Program& program, const Value& value, bool is_in_stack) {
    program_ = &program;
    operation_ = value.operation;
    if (const std::optional<ValueId> simpler = from_slabs(value)) return *simpler;
    std::optional<Stack> stack = is_in_stack ? updated(value) : mapped(value);
    const ValueId id = program.values.add(value);
    if (stack) stacks_.emplace(id, std::move(*stack));
    return id;
  }

  // Writes an output's slabs to a blank array.
  ValueId assembled(Program& program, ValueId id) {
    const Stack* stack = stack_of(id);
    if (!stack) return id;
    program_ = &program;
    const Value whole = program[id];
    operation_ = whole.operation;
    ValueId written = add({graph::Blank{}, whole.dtype, whole.shape});
    for (std::int64_t place = 0; const ValueId slab : stack->slabs)
      written = add({graph::Update{slab_view(whole.shape, stack->axis, place++)},
                     whole.dtype,
                     whole.shape,
                     {written, slab}});
    stacks_.emplace(written, *stack);
    return written;
  }

 private:
  const Value& at(ValueId id) const { return (*program_)[id]; }

  ValueId add(Value value) {
    value.operation = operation_;
    return program_->values.add(std::move(value));
  }

  const Stack* stack_of(ValueId id) const {
    const auto found = stacks_.find(id);
    return found != stacks_.end() ? &found->second : nullptr;
  }

  // The slab of `id` that broadcasts to that of an array of `shape`.
  ValueId slab_of(ValueId id, const Shape& shape, std::size_t axis, std::int64_t place) {
    const Shape own = at(id).shape;
    if (axis + own.size() < shape.size()) return id;
    axis -= shape.size() - own.size();
    if (own[axis] == 1) place = 0;
    if (const Stack* stack = stack_of(id); stack && stack->axis == axis)
      return stack->slabs[static_cast<std::size_t>(place)];
    return add({slab_view(own, axis, place), at(id).dtype, without(own, axis), {id}});
  }

  std::optional<Stack> updated(const Value& update) {
    const std::size_t axis = slab_axis(*program_, update).value();
    Stack stack{axis, {}};
    if (const Stack* before = stack_of(update.operands[0]); before && before->axis == axis)
      stack = *before;
    while (std::ssize(stack.slabs) < update.shape[axis])
      stack.slabs.push_back(
          slab_of(update.operands[0], update.shape, axis, std::ssize(stack.slabs)));
    const auto place =
        static_cast<std::size_t>(update.as<graph::Update>()->region.picks[axis].start.pinned());
    const ValueId part = update.operands[1];
    const Shape shape = without(update.shape, axis);
    stack.slabs[place] =
        at(part).shape == shape ? part : add({graph::Reshape{}, update.dtype, shape, {part}});
    return stack;
  }

  std::optional<Stack> mapped(const Value& map) {
    if (!is<graph::Map>(map.primitive)) return std::nullopt;
    std::optional<Stack> stack;
    for (const ValueId operand : map.operands) {
      const Stack* own = stack_of(operand);
      if (own && at(operand).shape == map.shape && (!stack || own->weight > stack->weight))
        stack = *own;
    }
    if (!stack) return std::nullopt;
    stack->weight += budget::weight(*program_, map) * static_cast<int>(stack->slabs.size());
    if (stack->weight > budget::weight_per_kernel / 2) return std::nullopt;
    for (std::int64_t place = 0; ValueId & slab : stack->slabs) {
      std::vector<ValueId> operands;
      operands.reserve(map.operands.size());
      for (const ValueId operand : map.operands)
        operands.push_back(slab_of(operand, map.shape, stack->axis, place));
      slab = add({map.primitive, map.dtype, without(map.shape, stack->axis), std::move(operands)});
      ++place;
    }
    return stack;
  }

  // A slice within one slab of a stack, or a reduction across them.
  std::optional<ValueId> from_slabs(const Value& value) {
    const Stack* stack = value.operands.empty() ? nullptr : stack_of(value.operands[0]);
    if (!stack) return std::nullopt;
    if (const auto* view = value.as<View>(); view && view->picks[stack->axis].step == 0) {
      View within = *view;
      within.picks.erase(within.picks.begin() + static_cast<std::ptrdiff_t>(stack->axis));
      const auto place = static_cast<std::size_t>(view->picks[stack->axis].start.pinned());
      return add({std::move(within), value.dtype, value.shape, {stack->slabs[place]}});
    }
    const auto* reduce = value.as<graph::Reduce>();
    if (!reduce || reduce->axes != graph::AxisSet().set(stack->axis) ||
        !budget::can_unroll(reduce->combiner, value.dtype))
      return std::nullopt;
    const ValueId total = add({graph::UnrolledReduce{reduce->combiner, {}}, value.dtype,
                               at(stack->slabs[0]).shape, stack->slabs});
    return add({graph::Reshape{}, value.dtype, value.shape, {total}});
  }

  Program* program_ = nullptr;
  const char* operation_ = "";
  std::map<ValueId, Stack> stacks_;
};

}  // namespace

bool has_stacks(const Program& program) {
  if (program.memory == Memory::scarce || !has(program, is<graph::Update>)) return false;
  const PerValue<bool> in_stack = find_stacks(program);
  return std::find(in_stack.begin(), in_stack.end(), true) != in_stack.end();
}

Program split_stacks(Program program) {
  const PerValue<bool> in_stack = find_stacks(program);
  PerValue<bool> is_output(program.values.size());
  for (const ValueId output : program.outputs) is_output[output] = true;
  Splitter splitter;
  program =
      rewrite(std::move(program), [&, id = ValueId()](Program& next, const Value& value) mutable {
        const ValueId old = std::exchange(id, ValueId(number(id) + 1));
        const ValueId added = splitter.add(next, value, in_stack[old]);
        return is_output[old] ? splitter.assembled(next, added) : added;
      });
  return cse(simplify(std::move(program)));
}

}  // namespace sinter::passes
