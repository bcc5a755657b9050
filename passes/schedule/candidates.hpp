#pragma once

#include <vector>

#include "passes/ir/hardware.hpp"
#include "passes/schedule/cost_analysis.hpp"

namespace sinter::passes {

/// The schedules that are valid for a large kernel and might be its fastest.
std::vector<GpuSchedule> candidates(const Kernel& kernel, const CostAnalysis& analysis,
                                    const Hardware& hardware);

}  // namespace sinter::passes
