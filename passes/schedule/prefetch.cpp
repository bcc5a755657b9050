#include "passes/schedule/prefetch.hpp"

#include <algorithm>
#include <map>

namespace sinter::passes {
namespace {

constexpr double share_of_cache = 0.08;  // On an H100, 0.2 is slower.

constexpr std::int64_t least_distances = 4;  // Times that distance. A smaller array stays cached.

bool leaves_memory_idle(const Kernel& kernel, const GpuSchedule& schedule, std::int64_t itemsize) {
  if (schedule.tile) return kernel.has(Instruction::Kind::within);
  if (!schedule.hold_rows || kernel.partials() > 0) return false;
  if (kernel.traversal == Traversal::rows) return schedule.splits > 1;
  // Only halves compute for long enough, and narrow strips keep the cache busy as it is.
  const bool aligned = kernel.extents[kernel.lane_axis()] * itemsize % sector_bytes == 0;
  return itemsize == 2 && schedule.row_threads > 1 && kernel.sweeps() > 1 &&
         itemsize * schedule.kept_threads * schedule.lanes >= (aligned ? 64 : 256);
}

std::int64_t prefetched_bytes(const Hardware& hardware) {
  return static_cast<std::int64_t>(hardware.each.cache_bytes * share_of_cache) *
         hardware.multiprocessors;
}

}  // namespace

std::optional<Prefetch> prefetch_for(const Kernel& kernel, const GpuSchedule& schedule,
                                     const Hardware& hardware) {
  const std::optional<Ref> largest = anchor(kernel);
  if (!largest || !leaves_memory_idle(kernel, schedule, itemsize(kernel[*largest].dtype))) {
    return std::nullopt;
  }
  const std::size_t axis = schedule.sharing == Sharing::decoupled_lookback ? kernel.kept_axes : 0;
  const auto bytes = prefetched_bytes(hardware);
  const std::int64_t for_each_step = kernel.footprint(kernel[*largest]) / kernel.extents[axis];
  const std::int64_t distance = bytes / std::max<std::int64_t>(for_each_step, 1);
  if (distance == 0 || distance >= kernel.extents[axis]) return std::nullopt;
  return Prefetch{axis, distance};
}

std::vector<Stream> streams_to_prefetch(const Kernel& kernel, const Hardware& hardware) {
  std::map<std::pair<ValueId, std::vector<std::int64_t>>, std::vector<Ref>> loads;
  for (const Ref ref : kernel.code.ids()) {
    const Instruction& any = kernel[ref];
    if (any.kind == Instruction::Kind::load && any.is_plain_access())
      loads[{any.array, any.address.strides}].push_back(ref);
  }
  std::vector<Stream> streams;
  for (const auto& [key, refs] : loads) {
    const auto offset = [&](Ref ref) { return kernel[ref].address.offset.planned(); };
    const auto [first, last] = std::ranges::minmax(refs, {}, offset);
    const auto [low, high] = kernel.reach(kernel[first].address);
    const std::int64_t ahead = prefetched_bytes(hardware) / itemsize(kernel[first].dtype) *
                               (std::getenv("X_AHEAD") ? std::atoi(std::getenv("X_AHEAD")) : 4) / 4;
    const bool is_in_order = low == 0 && std::ranges::is_sorted(key.second, std::greater{});
    const bool is_dense = high <= kernel.rows() * std::ssize(refs);
    if (ahead > 0 && is_in_order && is_dense && high > least_distances * ahead &&
        offset(last) - offset(first) < ahead)
      streams.push_back({first, high, ahead});
  }
  for (Stream& stream : streams) stream.ahead /= std::ssize(streams);
  return streams;
}

}  // namespace sinter::passes
