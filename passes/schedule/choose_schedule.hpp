#pragma once

#include "passes/ir/gpu_schedule.hpp"
#include "passes/ir/hardware.hpp"

namespace sinter::passes {

/// The schedule that the cost model expects to be fastest. Nothing is run to find it.
GpuSchedule schedule_for_gpu(const Kernel& kernel, const Hardware& hardware);

/// Whether the kernel's index arithmetic could pass 32 bits.
bool needs_wide_index(const Kernel& kernel, const GpuSchedule& schedule);

}  // namespace sinter::passes
