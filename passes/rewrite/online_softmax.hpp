#pragma once

#include <sinter/options.hpp>

#include "passes/ir/hardware.hpp"
#include "passes/ir/program.hpp"

namespace sinter::passes {

/// Replaces `sum(exp(x - max(x)))` with one `sum_exp` of `x` where that spares a GPU a read of `x`.
/// It may leave values that nothing uses.
Program online_softmax(Program program, const Options& options, const Hardware& hardware);

}  // namespace sinter::passes
