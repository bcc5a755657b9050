#pragma once

#include <sinter/eval.hpp>

#include "passes/ir/hardware.hpp"
#include "passes/ir/program.hpp"

namespace sinter::passes {

/// On a GPU, makes a scaling, added arrays and an activation part of the matrix product that they
/// follow, where nothing else needs the values on the way. Operands must have been placed.
Program fold_epilogues(Program program, const Options& options, const Hardware& hardware);

}  // namespace sinter::passes
