#pragma once

#include "passes/ir/gpu_schedule.hpp"
#include "passes/ir/hardware.hpp"

namespace sinter::passes {

/// What the schedule should prefetch, if memory would otherwise stand idle while its blocks wait.
std::optional<Prefetch> prefetch_for(const Kernel& kernel, const GpuSchedule& schedule,
                                     const Hardware& hardware);

}  // namespace sinter::passes
