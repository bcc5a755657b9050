#pragma once

#include "passes/ir/program.hpp"

namespace sinter::passes {

/// Applies rewrites that keep every bit of every result, NaN, infinity and −0 included. Of a
/// constant they ask at most the sign, so changing a number seldom changes a kernel.
Program simplify(Program program);

}  // namespace sinter::passes
