#pragma once

#include <sinter/options.hpp>

#include "passes/ir/hardware.hpp"
#include "passes/ir/program.hpp"

namespace sinter::passes {

/// Turns a reduction over a few elements into an `UnrolledReduce`, which fuses like an elementwise
/// op, if it sums over a broadcast, feeds another reduction, or goes across slabs to a write in
/// place.
Program unroll_reductions(Program program, const Options& options, const Hardware& hardware);

}  // namespace sinter::passes
