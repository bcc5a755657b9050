#include "passes/rewrite/signs.hpp"

#include <algorithm>

namespace sinter::passes {
namespace {

using graph::Op;

constexpr int deepest_search = 8;

bool has_clear_sign(const Program& program, const Value& constant) {
  const graph::Literal sign = graph::any_zero(constant.dtype).ignored;
  return matches(program, number_in(constant), {{}, {{~sign.bits[0], ~sign.bits[1]}}});
}

// Whether `value` is below zero only where one of its operands is.
bool keeps_signs(const Value& value) {
  if (const auto* reduce = value.as<graph::Reduce>())
    return op_of(reduce->combiner) || adds_up(reduce->combiner);
  const auto ops = {Op::add, Op::multiply, Op::minimum, Op::maximum, Op::cast, Op::copy};
  return graph::is_view(value.primitive) ||
         std::ranges::any_of(ops, [&](Op op) { return applies(value, op); });
}

bool is_never_negative(const Program& program, const Value& value, Numbers numbers, int depth) {
  // Integers wrap, and a complex square may be negative.
  if (graph::category(value.dtype) != graph::Category::floating) return false;
  if (is<graph::Constant>(value.primitive))
    return numbers == Numbers::asked && has_clear_sign(program, value);
  if (applies(value, Op::abs) || applies(value, Op::square) || applies(value, Op::exp) ||
      (applies(value, Op::multiply) && value.operands[0] == value.operands[1])) {
    return true;
  }
  return depth < deepest_search && keeps_signs(value) &&
         std::ranges::all_of(
             value.operands,
             [&](ValueId operand) {
               return is_never_negative(program, program[operand], numbers, depth + 1);
             });
}

}  // namespace

bool is_never_negative(const Program& program, ValueId id, Numbers numbers) {
  return is_never_negative(program, program[id], numbers, 0);
}

}  // namespace sinter::passes
