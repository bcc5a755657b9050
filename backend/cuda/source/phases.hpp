// The order in which a thread takes a section's instructions for all of its elements.
#pragma once

#include <vector>

#include "passes/ir/gpu_schedule.hpp"

namespace sinter::cuda {

/// Instructions that run in one loop over a thread's items.
using Phase = std::vector<passes::Ref>;

/// Whether an instruction is done for all a thread's elements at once, in a result that first holds
/// the operand. It is a scan, or a division by a number of the row.
bool is_collective(const passes::Kernel& kernel, const passes::GpuSchedule& schedule,
                   passes::Ref ref);

/// Cuts a section after the loads and collectives that the next phase needs, so that all the items'
/// loads are in flight together. A kernel with few divisions and roots is cut after those too.
std::vector<Phase> phases(const passes::Kernel& kernel, const passes::GpuSchedule& schedule,
                          const passes::Section& section);

}  // namespace sinter::cuda
