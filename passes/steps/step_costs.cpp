// The constants were fitted to 400 schedules of 17 stencils on an H200, and those for lone passes
// and for seams to about 200 more on an H100.
#include "passes/steps/step_costs.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

namespace sinter::passes {
namespace {

constexpr double launch_clocks = 2400;
constexpr double memory_latency = 950;
constexpr double cache_bytes_per_clock = 22;

// Two kinds of work that overlap, but for some part of the shorter.
double overlapped(double a, double b, double part) {
  return std::max(a, b) + part * std::min(a, b);
}

// The compiler needs room to order its instructions, and does worse well before it must spill.
double crowding(const Patches& patches, const StepWork& work, bool is_periodic) {
  const int allowed = std::min(
      255, registers_per_multiprocessor / (patches.warps * warp_size * patches.resident_blocks));
  const double wanted = registers_for(patches, work) - 24 - 3 * patches.lanes +
                        (is_periodic ? 2.8 * patches.rows : 0);
  return 1 + 1.3 * std::max(0.0, wanted / allowed - 0.8);
}

// Streamed tiles drift apart, the more so the more planes they have. A sector that two of them
// share is then written to memory twice, in parts. This is what that costs for each byte that is
// written.
double waste_at_seams(const Stencil& stencil, const Cut& cut, double planes,
                      std::int64_t element_bytes) {
  const double bytes_for_a_split_sector = 150 + planes;  // On an H100.
  std::int64_t unit = std::gcd(cut.stride(), cut.before - cut.margin);
  for (const Field& field : stencil.fields) {
    for (const AxisWindow& window : field.to.windows)
      unit =
          std::gcd(unit, window.axis + 1 < stencil.extents.size() ? window.stride : window.offset);
  }
  const double whole =
      static_cast<double>(std::gcd(unit * element_bytes, sector_bytes)) / sector_bytes;
  return bytes_for_a_split_sector * (1 - whole) * static_cast<double>(cut.tiles - 1) /
         static_cast<double>(stencil.extents.back() * element_bytes);
}

// Kernels that compute their neighbours' work again have long code. Those with patches also have so
// many registers that few warps share a multiprocessor.
double clocks_to_issue(const Plan& plan) {
  double clocks = 0;
  for (const Step& step : plan.steps) {
    const auto* work = std::get_if<KernelStep>(&step.work);
    if (!work) continue;
    const Kernel& kernel = work->interior ? work->interior->kernel : work->kernel;
    clocks += static_cast<double>(kernel.rows() * kernel.row_length()) / warp_size *
              static_cast<double>(kernel.code.size()) * (work->interior ? 0.55 : 0.25);
  }
  return clocks;
}

}  // namespace

double registers_for(const Patches& patches, const StepWork& work) {
  return (patches.rows * work.live_words + work.widest_trade + 4) * patches.lanes + 28 +
         std::min(work.longest_op, 24);
}

StepCosts::StepCosts(const Stencil& stencil, const Hardware& hardware)
    : hardware_(hardware),
      multiprocessors_(static_cast<double>(hardware.multiprocessors)),
      is_periodic_(stencil.periodic.any()),
      is_box_(stencil.coupled_axes().count() > 2) {
  for (const std::int64_t extent : stencil.extents) points_ *= static_cast<double>(extent);
}

// Of a warp, for one point in each thread.
double StepCosts::arithmetic(const StepWork& work) const {
  const int architecture = hardware_.architecture;
  const bool is_quick_in_double = architecture == 80 || architecture == 90 || architecture == 100;
  return std::max({work.instructions / 4, work.integer_instructions / 2,
                   work.double_instructions * (is_quick_in_double ? 0.5 : 16)});
}

double StepCosts::bytes_per_clock(double footprint) const {
  const bool is_cached = footprint < 0.5 * hardware_.each.cache_bytes * multiprocessors_;
  return is_cached ? cache_bytes_per_clock : hardware_.each.bytes_per_clock;
}

double StepCosts::single_step(const Plan& single, const StepWork& work) const {
  double footprint = 0;
  for (const Slot& slot : single.slots) footprint += static_cast<double>(slot.bytes);
  // In three dimensions, many neighbours come through the second-level cache.
  const double bytes =
      (is_box_ ? 1.15 : 1) * static_cast<double>(total(single.steps, &Step::bytes_read) +
                                                 total(single.steps, &Step::bytes_written));
  return launch_clocks * static_cast<double>(launches(single).size()) +
         std::max({bytes / bytes_per_clock(footprint), points_ / warp_size * arithmetic(work),
                   clocks_to_issue(single)}) /
             multiprocessors_;
}

double StepCosts::lone_step(const StepWork& work) const {
  const double bytes = points_ * static_cast<double>(work.line_bytes);
  return std::max({points_ / warp_size * arithmetic(work) / multiprocessors_,
                   bytes / hardware_.each.bytes_per_clock / multiprocessors_,
                   8 * work.instructions + (work.line_bytes > 0 ? memory_latency : 10)});
}

// One turn of the loop, for all the blocks that a multiprocessor holds. A few warps cannot fill it.
double StepCosts::block_step(const Patches& patches, const StepWork& work, double resident,
                             double edge_share) const {
  const double at_edges = (patches.streamed_axis ? 0.33 : 1.4) * work.choices +
                          1.5 * work.branches + (is_periodic_ ? 0.2 : 0);
  const double computing =
      patches.rows * patches.lanes * (arithmetic(work) + edge_share * at_edges);
  const double trading = work.lane_words * patches.rows + 2 * work.row_words * patches.lanes;
  const double warp =
      (overlapped(computing, trading, 0.34) + 1) * crowding(patches, work, is_periodic_);
  return overlapped(resident * patches.warps * warp, 3.7 * warp + 30 * (work.barriers + 1), 0.43);
}

double StepCosts::pass(const FusedSteps& fused, const Pipeline& pipeline, const StepWork& work,
                       int unit) const {
  const Patches& patches = fused.patches.value();
  double tiles = 1;
  double inner_tiles = 1;
  for (const Cut& cut : fused.cuts) {
    tiles *= static_cast<double>(cut.tiles);
    inner_tiles *=
        static_cast<double>(cut.size == 1 ? cut.tiles : std::max<std::int64_t>(cut.tiles - 2, 0));
  }
  const double each = std::ceil(tiles / multiprocessors_);
  const double resident = std::min<double>(each, patches.resident_blocks);
  const double waves = std::lerp(each / resident, std::ceil(each / resident), 0.11);
  // A lone wave takes as long as its slowest tile.
  const bool is_one_wave = each <= resident;
  const double step = block_step(
      patches, work, resident, is_one_wave || patches.streamed_axis ? 1 : 1 - inner_tiles / tiles);

  const double planes =
      patches.streamed_axis
          ? static_cast<double>(fused.cuts[*patches.streamed_axis].size + pipeline.warm_up())
          : 1;
  const auto read = static_cast<double>(work.bytes_read);
  const auto written = static_cast<double>(work.bytes_written);
  const double held = planes * patches.rows * patches.lanes * patches.warps * warp_size;
  const double kept = points_ / tiles;
  // A row of a tile begins and ends in the middle of a sector.
  constexpr double wasted_bytes = 6;
  const double row_bytes = static_cast<double>(fused.cuts.back().stride() * work.element_bytes);
  const double through_cache =
      (held * read + kept * written) * (0.76 + 0.24 * patches.lanes / unit) / cache_bytes_per_clock;
  // Some of the overlap of streamed tiles has left the cache by the time that the second reads it.
  const double from_drift = patches.streamed_axis
                                ? written * waste_at_seams(pipeline.stencil(), fused.cuts.back(),
                                                           planes, work.element_bytes) +
                                      0.25 * read * (held / kept - 1)
                                : 0;
  const double from_memory = kept *
                             ((read + written) * (1 + wasted_bytes / row_bytes) + from_drift) /
                             bytes_per_clock(points_ * (read + written));
  const double memory = resident * std::max(through_cache, from_memory);

  const double wave = patches.streamed_axis
                          ? overlapped(memory, planes * std::max(step, memory_latency),
                                       0.3 / std::pow(resident, 0.22))
                          : overlapped(memory, step * static_cast<double>(fused.depth),
                                       is_one_wave ? 0.34 : 1 / std::cbrt(resident)) +
                                280 / resident;
  // With one step, a block that has much to load keeps memory busy only in bursts.
  const double loaded =
      patches.streamed_axis || fused.depth > 1 ? 0 : patches.rows * patches.lanes * read;
  const double bursts = 1 + std::max(loaded - 192, 0.0) / 2000;
  return launch_clocks + memory_latency + waves * wave * bursts;
}

}  // namespace sinter::passes
