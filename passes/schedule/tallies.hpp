#pragma once

#include "passes/ir/gpu_schedule.hpp"
#include "passes/ir/hardware.hpp"

namespace sinter::passes {

/// The ways in which a scatter that adds can tally its terms, the best first. There are none for
/// any other kernel, or where an atomic sum for each term does as well.
std::vector<GpuSchedule> tallies(const Kernel& kernel, const Hardware& hardware);

/// The chunks across a scatter of runs: those of all its axes but the first.
std::int64_t chunks_across(const Kernel& kernel, const GpuSchedule& schedule);

}  // namespace sinter::passes
