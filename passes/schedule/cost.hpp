// A model of how long a schedule takes.
#pragma once

#include "passes/ir/hardware.hpp"
#include "passes/schedule/cost_analysis.hpp"

namespace sinter::passes {

/// How many of the schedule's blocks one multiprocessor has registers for.
int blocks_that_fit_registers(const Kernel& kernel, const CostAnalysis& analysis,
                              const GpuSchedule& schedule);

/// The kernel's running time, in a multiprocessor's clocks.
double estimated_clocks(const Kernel& kernel, const CostAnalysis& analysis,
                        const GpuSchedule& schedule, const Hardware& hardware);

}  // namespace sinter::passes
