#pragma once

#include <vector>

#include "passes/schedule/cost_analysis.hpp"

namespace sinter::passes {

/// The ways of cutting the lane axis into chunks that are worth trying, as schedules with only
/// their lanes and layout chosen.
std::vector<GpuSchedule> chunk_shapes(const Kernel& kernel, const CostAnalysis& analysis);

}  // namespace sinter::passes
