#pragma once

#include <vector>

#include "passes/gpu/demands.hpp"
#include "passes/hardware.hpp"

namespace sinter::passes {

/// The schedules that are valid for a large kernel and might be its fastest.
std::vector<GpuSchedule> candidates(const Kernel& kernel, const Demands& demands,
                                    const Hardware& hardware);

}  // namespace sinter::passes
