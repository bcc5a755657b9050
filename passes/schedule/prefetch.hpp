#pragma once

#include "passes/ir/gpu_schedule.hpp"
#include "passes/ir/hardware.hpp"
#include "passes/ir/interior.hpp"

namespace sinter::passes {

/// What the schedule should prefetch, if memory would otherwise stand idle while its blocks wait.
std::optional<Prefetch> prefetch_for(const Kernel& kernel, const GpuSchedule& schedule,
                                     const Hardware& hardware);

/// The large arrays that an interior's `kernel` goes through from end to end. Neighbours that are
/// loaded again take most of a thread's registers, which leaves too few bytes in flight.
std::vector<Stream> streams_to_prefetch(const Kernel& kernel, const Hardware& hardware);

}  // namespace sinter::passes
