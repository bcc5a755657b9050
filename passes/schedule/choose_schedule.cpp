#include "passes/schedule/choose_schedule.hpp"

#include <algorithm>
#include <limits>

#include "passes/schedule/candidates.hpp"
#include "passes/schedule/cost.hpp"
#include "passes/schedule/small_schedule.hpp"
#include "passes/schedule/tallies.hpp"

namespace sinter::passes {
namespace {

std::optional<GpuSchedule> fastest(const Kernel& kernel, const CostAnalysis& analysis,
                                   const Hardware& hardware) {
  std::optional<GpuSchedule> best;
  double least = std::numeric_limits<double>::infinity();
  for (const GpuSchedule& schedule : candidates(kernel, analysis, hardware)) {
    const double clocks = estimated_clocks(kernel, analysis, schedule, hardware);
    if (clocks < least) std::tie(best, least) = std::pair(schedule, clocks);
  }
  return best;
}

}  // namespace

bool needs_wide_index(const Kernel& kernel, const GpuSchedule& schedule) {
  // The margin covers the positions past the end that a last, partial batch computes.
  constexpr std::int64_t limit = std::numeric_limits<std::int32_t>::max() - (1 << 26);
  // No position in a tile counts all the results.
  const std::int64_t rows = schedule.tiling ? std::ranges::max(kernel.extents) : kernel.rows();
  std::int64_t largest =
      std::max({rows, kernel.row_length(), kernel.is_nested() ? kernel.rows() / 16 : 0});
  if (schedule.sharing == Sharing::last_merges) {
    largest += schedule.splits * schedule.row_threads * schedule.items;  // The loop's last step.
  }
  for (const Instruction& instruction : kernel.code) {
    std::int64_t span = instruction.kind == Instruction::Kind::within
                            ? instruction.extent.planned() * (instruction.extent.varies() ? 2 : 1)
                            : 0;
    for (std::size_t axis = 0; axis < instruction.address.strides.size(); ++axis) {
      span += std::abs(instruction.address.strides[axis]) * kernel.extents[axis];
    }
    if (instruction.kind == Instruction::Kind::within) {
      const SymInt start = instruction.address.offset;
      if (start + span >= limit || start - span < -limit) return true;
    }
    largest = std::max(largest, span);
  }
  return largest > limit;
}

GpuSchedule schedule_for_gpu(const Kernel& kernel, const Hardware& hardware) {
  const CostAnalysis analysis(kernel);
  std::optional<GpuSchedule> schedule;
  if (const std::vector ways = tallies(kernel, hardware); !ways.empty()) {
    schedule = ways[0];
  } else if (kernel.partials() > 0 || kernel.is_nested()) {
    schedule = fastest(kernel, analysis, hardware).value();  // No small schedule serves these.
  } else if (!kernel.in_order && kernel.lengths.empty() && !is_small(kernel, hardware)) {
    schedule = fastest(kernel, analysis, hardware);
  }
  if (!schedule) schedule = small_schedule(kernel, analysis, hardware);
  schedule->wide_index = needs_wide_index(kernel, *schedule);
  return *schedule;
}

}  // namespace sinter::passes
