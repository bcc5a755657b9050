#pragma once

#include "passes/ir/program.hpp"

namespace sinter::passes {

/// Makes every output and every operand of a call an alias that its reader can address,
/// adding a copy where it is not. A call that has several results is followed directly by them all.
Program place_operands(Program program);

}  // namespace sinter::passes
