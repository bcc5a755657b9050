#pragma once

#include "passes/program.hpp"

namespace sinter::passes {

/// Applies rewrites that keep every bit of every result, NaN, infinity and −0 included. None looks
/// at the value of a constant, so changing a number never changes a kernel.
Program simplify(Program program);

}  // namespace sinter::passes
