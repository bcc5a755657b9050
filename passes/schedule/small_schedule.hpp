#pragma once

#include "passes/ir/hardware.hpp"
#include "passes/schedule/cost_analysis.hpp"

namespace sinter::passes {

/// Whether a launch costs about as much as the kernel's work.
bool is_small(const Kernel& kernel, const Hardware& hardware);

/// A schedule that is valid for any kernel and the same for many sizes, so that a loop over growing
/// slices compiles few kernels.
GpuSchedule small_schedule(const Kernel& kernel, const CostAnalysis& analysis,
                           const Hardware& hardware);

}  // namespace sinter::passes
