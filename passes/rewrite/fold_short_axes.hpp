#pragma once

#include <sinter/eval.hpp>

#include "passes/ir/program.hpp"

namespace sinter::passes {

/// Turns a reduction over a few elements into a `Fold`, which fuses like an elementwise op, if it
/// sums over a broadcast or feeds another reduction.
Program fold_short_axes(Program program, const Options& options);

}  // namespace sinter::passes
