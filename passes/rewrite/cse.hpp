#pragma once

#include "passes/ir/program.hpp"

namespace sinter::passes {

/// Merges values that have the same primitive and the same operands.
Program cse(Program program);

}  // namespace sinter::passes
