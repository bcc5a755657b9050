#pragma once

#include "passes/ir/gpu_schedule.hpp"
#include "passes/ir/hardware.hpp"
#include "passes/ir/interior.hpp"

namespace sinter::passes {

/// The interior of a large elementwise kernel, if it has tests to lose or neighbours to share with.
std::optional<Interior> find_interior(const Kernel& kernel, const Hardware& hardware);

/// A thread for each point of the frame.
GpuSchedule schedule_for_frame(const Kernel& kernel, const Interior& interior);

}  // namespace sinter::passes
