#include "passes/rewrite/simplify.hpp"

#include <optional>

#include "graph/view.hpp"
#include "passes/rewrite/signs.hpp"

namespace sinter::passes {
namespace {

using graph::Map;
using graph::Op;
using graph::View;

bool is_never_true(const Program& program, ValueId condition) {
  const Value& test = program[condition];
  return applies(test, Op::lacks_root) && is_never_negative(program, test.operands[0]);
}

// The operand that a map merely hands on, if there is one.
std::optional<ValueId> passed_through(const Program& program, const Value& value, Op op) {
  const ValueId last = value.operands.back();
  const Value& inner = program[last];
  switch (op) {
    case Op::cast: return inner.dtype == value.dtype ? std::optional(last) : std::nullopt;
    case Op::negate:
    case Op::invert:
    case Op::conj: return applies(inner, op) ? std::optional(inner.operands[0]) : std::nullopt;
    case Op::abs:
    case Op::floor:
    case Op::ceil:
    case Op::trunc:
    case Op::round: return applies(inner, op) ? std::optional(last) : std::nullopt;
    case Op::maximum:
    case Op::minimum:
    case Op::bitwise_and:
    case Op::bitwise_or: return value.operands[0] == last ? std::optional(last) : std::nullopt;
    case Op::select:
      return is_never_true(program, value.operands[0]) ? std::optional(last) : std::nullopt;
    default: return std::nullopt;
  }
}

// Widening within a category loses nothing, so a cast that follows may start from the original.
void skip_widening(const Program& program, Value& cast) {
  const Value& middle = program[cast.operands[0]];
  if (!applies(middle, Op::cast)) return;
  const DType original = program[middle.operands[0]].dtype;
  if (graph::converts_exactly(original, middle.dtype) &&
      (original == cast.dtype || graph::category(original) == graph::category(middle.dtype))) {
    cast.operands = middle.operands;
  }
}

void compose_views(const Program& program, Value& outer) {
  const Value& inner = program[outer.operands[0]];
  if (!is<View>(inner.primitive)) return;
  View composed = *inner.as<View>();
  for (View::Pick& pick : composed.picks) {
    if (pick.step == 0) continue;
    const View::Pick& through = outer.as<View>()->picks[pick.axis];
    pick = {pick.start + through.start * pick.step, pick.step * through.step, through.axis};
  }
  outer.primitive = graph::canonical(std::move(composed), outer.shape);
  outer.operands = inner.operands;
}

// A reduction of one element is that element, except that a floating sum turns −0 into 0.
bool reduces_nothing(const Program& program, const Value& value) {
  using graph::Combiner;
  const auto* reduce = value.as<graph::Reduce>();
  return reduce && op_of(reduce->combiner) &&
         (reduce->combiner != Combiner::sum || !graph::is_inexact(value.dtype)) &&
         program[value.operands[0]].size() == value.size();
}

// Simplifies `value` in place, or returns an existing value that equals it.
std::optional<ValueId> simplified(const Program& program, Value& value) {
  if (reduces_nothing(program, value)) value.primitive = graph::Reshape{};
  if (const auto* map = value.as<Map>()) {
    if (map->op == Op::cast) skip_widening(program, value);
    return passed_through(program, value, map->op);
  }
  if (is<View>(value.primitive)) {
    compose_views(program, value);
    const bool same_shape = program[value.operands[0]].shape == value.shape;
    if (same_shape && *value.as<View>() == graph::identity_view(value.shape))
      return value.operands[0];
  }
  if (is<graph::Reshape>(value.primitive)) {
    const Value& inner = program[value.operands[0]];
    if (is<graph::Reshape>(inner.primitive)) value.operands = inner.operands;
    return value.operands[0];
  }
  return std::nullopt;
}

}  // namespace

Program simplify(Program program) {
  replace_values(program, [&](ValueId id) {
    const std::optional<ValueId> same = simplified(program, program.values[id]);
    return same && program[*same].shape == program[id].shape ? *same : id;
  });
  return dce(std::move(program));
}

}  // namespace sinter::passes
