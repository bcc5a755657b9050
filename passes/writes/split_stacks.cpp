#include "passes/writes/split_stacks.hpp"

#include <map>

#include "graph/view.hpp"
#include "passes/rewrite/cse.hpp"
#include "passes/rewrite/simplify.hpp"

namespace sinter::passes {
namespace {

using graph::View;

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
};

// Adds the slabs of each value beside it. Whichever form nothing reads is dropped afterwards.
class Splitter {
 public:
  ValueId add(Program& program, const Value& value, std::optional<std::size_t> axis) {
    program_ = &program;
    operation_ = value.operation;
    if (const std::optional<ValueId> simpler = from_slabs(value)) return *simpler;
    const ValueId id = program.values.add(value);
    if (axis)
      stacks_.emplace(
          id, is<graph::Map>(value.primitive) ? mapped(value, *axis) : updated(value, *axis));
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

  Stack updated(const Value& update, std::size_t axis) {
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

  Stack mapped(const Value& map, std::size_t axis) {
    Stack stack{axis, {}};
    for (std::int64_t place = 0; place < map.shape[axis]; ++place) {
      std::vector<ValueId> operands = map.operands;
      for (ValueId& operand : operands) operand = slab_of(operand, map.shape, axis, place);
      stack.slabs.push_back(
          add({map.primitive, map.dtype, without(map.shape, axis), std::move(operands)}));
    }
    return stack;
  }

  // A slice within one slab of a stack, or a reduction across them.
  std::optional<ValueId> from_slabs(const Value& value) {
    const Stack* stack = value.operands.empty() ? nullptr : stack_of(value.operands[0]);
    if (!stack || !takes_slabs(value, stack->axis)) return std::nullopt;
    if (const auto* view = value.as<View>()) {
      View within = *view;
      within.picks.erase(within.picks.begin() + static_cast<std::ptrdiff_t>(stack->axis));
      const auto place = static_cast<std::size_t>(view->picks[stack->axis].start.pinned());
      return add({std::move(within), value.dtype, value.shape, {stack->slabs[place]}});
    }
    const ValueId total = add({graph::UnrolledReduce{value.as<graph::Reduce>()->combiner, {}},
                               value.dtype, at(stack->slabs[0]).shape, stack->slabs});
    return add({graph::Reshape{}, value.dtype, value.shape, {total}});
  }

  Program* program_ = nullptr;
  const char* operation_ = "";
  std::map<ValueId, Stack> stacks_;
};

}  // namespace

Program split_stacks(Program program, const Stacks& stacks) {
  PerValue<bool> is_output(program.values.size());
  for (const ValueId output : program.outputs) is_output[output] = true;
  Splitter splitter;
  program = rewrite(std::move(program), [&](Program& next, const Value& value, ValueId old) {
    const ValueId added = splitter.add(next, value, stacks[old]);
    return is_output[old] ? splitter.assembled(next, added) : added;
  });
  return cse(simplify(std::move(program)));
}

}  // namespace sinter::passes
