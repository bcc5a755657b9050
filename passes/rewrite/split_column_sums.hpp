#pragma once

#include <sinter/options.hpp>

#include "passes/ir/hardware.hpp"
#include "passes/ir/program.hpp"

namespace sinter::passes {

/// Where a large array is both reduced along its rows and summed down its columns, makes the sum
/// one of `PartialReduce`. The rows' kernel can add those up on its way, which spares a GPU a read.
Program split_column_sums(Program program, const Options& options, const Hardware& hardware);

}  // namespace sinter::passes
