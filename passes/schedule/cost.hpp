// A model of how long a schedule takes.
#pragma once

#include "passes/ir/hardware.hpp"
#include "passes/schedule/demands.hpp"

namespace sinter::passes {

/// How many of the schedule's blocks one multiprocessor has registers for.
int blocks_that_fit_registers(const Kernel& kernel, const Demands& demands,
                              const GpuSchedule& schedule);

/// The kernel's running time, in a multiprocessor's clocks.
double estimated_clocks(const Kernel& kernel, const Demands& demands, const GpuSchedule& schedule,
                        const Hardware& hardware);

}  // namespace sinter::passes
