// For the calls' rewrites, which fold arithmetic with numbers into a call.
#pragma once

#include "passes/ir/program.hpp"

namespace sinter::calls {

/// The operands of an op, one of which is a constant.
struct WithNumber {
  passes::Number number;
  passes::ValueId array;
};

/// Those of the value `id`, if it is `op` of a number and an array, in either order.
inline std::optional<WithNumber> with_number(const passes::Program& program, passes::ValueId id,
                                             graph::Op op) {
  const passes::Value& value = program[id];
  for (std::size_t side = 0; side < 2 && applies(value, op); ++side) {
    const passes::Value& operand = program[value.operands[side]];
    if (graph::is<graph::Constant>(operand.primitive))
      return WithNumber{number_in(operand), value.operands[1 - side]};
  }
  return std::nullopt;
}

}  // namespace sinter::calls
