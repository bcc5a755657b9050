#pragma once

#include "passes/ir/cpu_schedule.hpp"
#include "passes/ir/hardware.hpp"

namespace sinter::passes {

/// Cuts a kernel's work into tiles that fit the cache.
CpuSchedule schedule_for_cpu(const Kernel& kernel, const Hardware& hardware);

}  // namespace sinter::passes
