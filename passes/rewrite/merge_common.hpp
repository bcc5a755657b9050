#pragma once

#include "passes/ir/program.hpp"

namespace sinter::passes {

/// Merges values that have the same recipe and the same operands.
Program merge_common(Program program);

}  // namespace sinter::passes
