#pragma once

#include "passes/ir/program.hpp"

namespace sinter::passes {

/// Makes every output and every operand of a library call an alias that its reader can address,
/// adding a copy where it is not. A call that has several results is followed directly by them all.
Program place_operands(Program program);

/// One result of `call`, once operands are placed.
inline ValueId result_of(ValueId call, int index) {
  return static_cast<ValueId>(static_cast<int>(call) + 1 + index);
}

}  // namespace sinter::passes
