#include "passes/schedule/prefetch.hpp"

#include <algorithm>

namespace sinter::passes {
namespace {

constexpr double share_of_cache = 0.08;  // On an H100, 0.2 is slower.

bool leaves_memory_idle(const Kernel& kernel, const GpuSchedule& schedule, std::int64_t itemsize) {
  if (schedule.tile) return kernel.has(Instruction::Kind::within);
  if (!schedule.hold_rows || kernel.partials() > 0) return false;
  if (kernel.traversal == Traversal::rows) return schedule.splits > 1;
  // Only halves compute for long enough, and narrow strips keep the cache busy as it is.
  const bool aligned = kernel.extents[kernel.lane_axis()] * itemsize % sector_bytes == 0;
  return itemsize == 2 && schedule.row_threads > 1 && kernel.sweeps() > 1 &&
         itemsize * schedule.kept_threads * schedule.lanes >= (aligned ? 64 : 256);
}

}  // namespace

std::optional<Prefetch> prefetch_for(const Kernel& kernel, const GpuSchedule& schedule,
                                     const Hardware& hardware) {
  const std::optional<Ref> largest = anchor(kernel);
  if (!largest || !leaves_memory_idle(kernel, schedule, itemsize(kernel[*largest].dtype))) {
    return std::nullopt;
  }
  const std::size_t axis = schedule.sharing == Sharing::decoupled_lookback ? kernel.kept_axes : 0;
  const auto bytes = static_cast<std::int64_t>(hardware.each.cache_bytes * share_of_cache) *
                     hardware.multiprocessors;
  const std::int64_t for_each_step = kernel.footprint(kernel[*largest]) / kernel.extents[axis];
  const std::int64_t distance = bytes / std::max<std::int64_t>(for_each_step, 1);
  if (distance == 0 || distance >= kernel.extents[axis]) return std::nullopt;
  return Prefetch{axis, distance};
}

}  // namespace sinter::passes
