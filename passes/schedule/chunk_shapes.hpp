#pragma once

#include <vector>

#include "passes/schedule/demands.hpp"

namespace sinter::passes {

/// The ways of cutting the lane axis into chunks that are worth trying, as schedules with only
/// their lanes and layout chosen.
std::vector<GpuSchedule> chunk_shapes(const Kernel& kernel, const Demands& demands);

}  // namespace sinter::passes
