#pragma once

#include <sinter/options.hpp>

#include "passes/ir/hardware.hpp"
#include "passes/ir/program.hpp"

namespace sinter::passes {

/// Where a large reduction goes over both axes of matrices that differ in layout, as that of
/// `a - transpose(a)` does, reduces the rows first. A GPU can do that in tiles.
Program split_mixed_reductions(Program program, const Options& options, const Hardware& hardware);

}  // namespace sinter::passes
