#include "passes/schedule/traffic.hpp"

#include <algorithm>
#include <cmath>

#include "passes/schedule/staging.hpp"

namespace sinter::passes {
namespace {

// Fitted to an H100. What each run of a strip wastes of memory's time, in bytes.
constexpr double waste_of_load = 5.3;
constexpr double waste_of_misaligned_load = 2.5;
constexpr double waste_of_store = 12;
constexpr double waste_of_misaligned_store = 54;
constexpr double waste_across_tiles = 31;
constexpr double share_prefetched = 0.27;  // Of a load's work for the cache.
constexpr double share_of_stencil_rows = 0.7;

constexpr double line_bytes = 128;

constexpr double cached_whole = 1 << 16;  // An array this small stays in the first-level cache.
constexpr double cached_in_passing = 1 << 22;  // And this much in the second, between two reads.
constexpr double widest_interleaving = 16;

double as_real(std::int64_t count) { return static_cast<double>(count); }

// How a warp's threads lie: some along the lane axis, and the rest along another.
struct Geometry {
  int along = warp_size;
  std::optional<std::size_t> other_axis = {};
  std::int64_t block_width = 0;   // In elements along the lane axis; 0 if it takes whole lines.
  std::int64_t block_height = 1;  // Likewise along the other axis.
  int other_step = 1;
};

Geometry geometry_of(const Kernel& kernel, const GpuSchedule& schedule) {
  const std::size_t lane_axis = kernel.lane_axis();
  if (schedule.tile) {
    return {std::min(schedule.tile->width, warp_size), schedule.tile->cross_axis,
            schedule.tile_width(), schedule.tile_height()};
  }
  if (kernel.traversal == Traversal::columns) {
    const bool scans_alone =
        kernel.has(Instruction::Kind::scan) && scan_team(kernel, schedule) == 1;
    return {std::min(schedule.kept_threads, warp_size), kernel.extents.size() - 1,
            std::int64_t{schedule.kept_threads} * schedule.lanes, kernel.row_length(),
            scans_alone ? schedule.items : 1};
  }
  if (kernel.traversal == Traversal::rows && schedule.row_threads < warp_size) {
    return {schedule.row_threads, kernel.kept_axes - 1};
  }
  const auto along =
      static_cast<int>(std::min<std::int64_t>(steps_along(kernel, schedule, lane_axis), warp_size));
  return {along, lane_axis > 0 ? std::optional(lane_axis - 1) : std::nullopt};
}

class TrafficCounter {
 public:
  TrafficCounter(const Kernel& kernel, const GpuSchedule& schedule)
      : kernel_(kernel),
        schedule_(schedule),
        geometry_(geometry_of(kernel, schedule)),
        windows_(windows(kernel, schedule)) {}

  Traffic run(const CostAnalysis& analysis) {
    const CostAnalysis::Work& work = analysis.work_under(schedule_);
    for (std::size_t i = 0; i < work.accesses.size(); ++i) {
      const Ref ref = work.accesses[i];
      const auto earlier = std::span(work.accesses).first(i);
      const bool again = std::ranges::find(earlier, ref) != earlier.end();
      const bool neighbours = !again && std::ranges::any_of(earlier, [&](Ref other) {
        return kernel_[other].array == kernel_[ref].array &&
               kernel_[other].address.strides == kernel_[ref].address.strides;
      });
      const auto vector = analysis.vector_loads.find(ref);
      if (vector == analysis.vector_loads.end() || vector->second.place == 0) count_requests(ref);
      if (vector != analysis.vector_loads.end() || !neighbours) {
        (again ? total_.repeated_bytes : total_.memory_bytes) += count_bytes(ref);
      } else {
        total_.cache_bytes +=
            share_of_stencil_rows * chunk_bytes(ref) / as_real(geometry_.block_height);
      }
    }
    total_.memory_bytes += as_real(analysis.row_traffic);
    return total_;
  }

 private:
  double size(Ref ref) const { return as_real(itemsize(kernel_[ref].dtype)); }
  double chunk_bytes(Ref ref) const { return size(ref) * schedule_.lanes; }
  double step(Ref ref, std::optional<std::size_t> axis) const {
    return axis ? std::abs(as_real(kernel_[ref].address.strides[*axis])) * size(ref) : 0;
  }
  bool is_store(Ref ref) const { return kernel_[ref].kind == Instruction::Kind::store; }
  bool is_staged(Ref ref) const {
    return std::ranges::any_of(windows_, [&](const Window& window) {
      return window.store == ref || std::ranges::find(window.loads, ref) != window.loads.end();
    });
  }
  bool is_aligned(Ref ref, double bytes) const {
    const auto unit = power_of_two_within(static_cast<std::int64_t>(bytes / size(ref)));
    return kernel_[ref].address.is_aligned(unit, kernel_.lane_axis());
  }

  // How many aligned pieces of `unit` bytes one request of a warp touches.
  double touched(Ref ref, double width, double unit) const {
    const bool spread = schedule_.layout == LaneLayout::spread;
    const double apart = step(ref, kernel_.lane_axis()) * (spread ? 1 : schedule_.lanes);
    const double along = geometry_.along;
    const double groups = warp_size / along;
    const auto pieces = [&](double bytes) {
      return is_aligned(ref, std::min(unit, bytes)) ? std::ceil(bytes / unit)
                                                    : (bytes - width) / unit + 1;
    };
    const double run = (along - 1) * apart + width;
    return std::min(
        groups * std::min(along, pieces(run)),
        pieces((groups - 1) * geometry_.other_step * step(ref, geometry_.other_axis) + run));
  }

  // Threads whose rows start in the same bank wait for one another.
  double bank_conflicts(Ref ref, double width) const {
    if (schedule_.staging != Staging::rows) return schedule_.staging == Staging::whole ? 1 : 1.5;
    const double pitch = step(ref, 0);
    const double past_a_line = std::abs(pitch - std::round(pitch / line_bytes) * line_bytes);
    const double run = geometry_.along * width;
    const double together = std::min(line_bytes / run, as_real(warp_size / geometry_.along));
    const double overlapping = std::min(run / std::max(past_a_line, 4.0), together);
    return std::max(width / 4, 1.0) * std::max(overlapping, 1.0);
  }

  void count_requests(Ref ref) {
    const double apart = step(ref, kernel_.lane_axis());
    const bool is_vector = is_vector_access(kernel_, schedule_, kernel_[ref]);
    const bool flat = schedule_.layout == LaneLayout::flat;
    const bool once = is_vector || (apart == 0 && !flat && !kernel_[ref].displacement);
    const double requests = once ? 1 : schedule_.lanes;
    const double width = is_vector ? chunk_bytes(ref) : size(ref);
    total_.requests += requests;
    total_.addresses += apart == size(ref) && !flat ? 1 : requests;
    if (is_staged(ref)) {
      const double copies =
          schedule_.staging == Staging::whole ? 0 : chunk_bytes(ref) / vector_bytes;
      total_.requests += 4 * copies;
      total_.wavefronts += requests * bank_conflicts(ref, width) + 8 * copies;
      return;
    }
    const bool is_dense = is_vector && flat;
    total_.wavefronts += requests * (is_dense ? width / 4 : touched(ref, width, line_bytes));
    // The first-level cache gathers loads, but passes on each store as it comes.
    if (is_store(ref) && !is_dense) {
      total_.cache_bytes +=
          requests * touched(ref, width, sector_bytes) * sector_bytes / warp_size -
          chunk_bytes(ref);
    }
    if (schedule_.prefetch && !is_store(ref) && kernel_[ref].is_plain_access()) {
      total_.requests += 2 + requests;
      total_.cache_bytes += share_prefetched * chunk_bytes(ref);
    }
  }

  // Whether what a load steps over is soon read by another block, as an image's other channels are.
  bool is_interleaved(Ref ref) const {
    const double apart = step(ref, kernel_.lane_axis());
    if (is_store(ref) || is_staged(ref) || apart <= size(ref) || apart > widest_interleaving)
      return false;
    double between = apart;
    for (std::size_t axis = kernel_.lane_axis() + 1; axis-- > 0;) {
      if (step(ref, axis) == size(ref)) return between <= cached_in_passing;
      between *= as_real(kernel_.extents[axis]);
    }
    return false;
  }

  // The bytes that a block takes of an array before it jumps; 0 if it does not.
  double run_bytes(Ref ref) const {
    const std::size_t lane_axis = kernel_.lane_axis();
    const double apart = step(ref, lane_axis);
    if (apart <= size(ref)) {
      const bool whole_lines = geometry_.block_width >= kernel_.extents[lane_axis];
      return whole_lines ? 0 : as_real(geometry_.block_width) * size(ref);
    }
    const double across = step(ref, geometry_.other_axis);
    if (geometry_.block_width > 0 && across == size(ref)) {
      const bool whole_lines =
          geometry_.block_height >= kernel_.extents[geometry_.other_axis.value()];
      return whole_lines ? 0 : as_real(geometry_.block_height) * size(ref);
    }
    return size(ref);
  }

  // Returns those that memory moves.
  double count_bytes(Ref ref) {
    const double bytes = as_real(kernel_.footprint(kernel_[ref]));
    if (bytes <= cached_whole) return 0;
    if (is_interleaved(ref)) {
      total_.cache_bytes += step(ref, kernel_.lane_axis()) * schedule_.lanes;
      return bytes;
    }
    const double run = run_bytes(ref);
    if (step(ref, kernel_.lane_axis()) != 0) {
      const bool is_broadcast = geometry_.other_axis && step(ref, geometry_.other_axis) == 0;
      const double unused = run > 0 ? std::max(sector_bytes / run, 1.0) : 1;
      total_.cache_bytes +=
          chunk_bytes(ref) * unused / as_real(is_broadcast ? geometry_.block_height : 1);
    }
    const bool along_lanes = step(ref, kernel_.lane_axis()) <= size(ref);
    const bool aligned =
        kernel_[ref].address.is_aligned(static_cast<std::int64_t>(sector_bytes / size(ref)),
                                        along_lanes ? kernel_.lane_axis() : geometry_.other_axis);
    double waste = is_store(ref) ? (aligned ? waste_of_store : waste_of_misaligned_store)
                                 : (aligned ? waste_of_load : waste_of_misaligned_load);
    if (schedule_.tile && !along_lanes) waste = waste_across_tiles;
    return bytes * (run > 0 ? 1 + waste / run : 1);
  }

  const Kernel& kernel_;
  const GpuSchedule& schedule_;
  Geometry geometry_;
  std::vector<Window> windows_;
  Traffic total_;
};

}  // namespace

Traffic traffic_of(const Kernel& kernel, const CostAnalysis& analysis,
                   const GpuSchedule& schedule) {
  return TrafficCounter(kernel, schedule).run(analysis);
}

}  // namespace sinter::passes
