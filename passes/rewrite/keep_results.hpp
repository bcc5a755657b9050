// A call is costly, so a result that an array still holds is kept, and is not computed again.
#pragma once

#include "passes/ir/program.hpp"

namespace sinter::passes {

/// Makes a value an output, if it is held and has not been kept yet.
void keep(Program& program, ValueId id);

/// Keeps each value that a call writes.
Program keep_results(Program program);

}  // namespace sinter::passes
