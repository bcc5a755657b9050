#include "passes/schedule/candidates.hpp"

#include <algorithm>
#include <numeric>

#include "passes/ir/budget.hpp"
#include "passes/schedule/chunk_shapes.hpp"
#include "passes/schedule/cost.hpp"
#include "passes/schedule/prefetch.hpp"
#include "passes/schedule/staging.hpp"
#include "passes/schedule/tallies.hpp"
#include "passes/schedule/tilings.hpp"

namespace sinter::passes {
namespace {

using graph::ceil_div;

constexpr int most_items_offered = 40;
constexpr int least_cluster_block = 256;

constexpr std::int64_t staged_for_a_thread = 64;  // In bytes.
constexpr int least_staged_steps = 4;             // In one turn of a loop, to hide latency.

class Enumerator {
 public:
  Enumerator(const Kernel& kernel, const CostAnalysis& analysis, const Hardware& hardware)
      : kernel_(kernel),
        analysis_(analysis),
        hardware_(hardware),
        lane_extent_(kernel.extents[kernel.lane_axis()]),
        itemsize_(analysis.itemsize) {}

  std::vector<GpuSchedule> run() {
    for (const GpuSchedule& chunks : chunk_shapes(kernel_, analysis_)) {
      if (kernel_.partials() > 0) {
        deal_shares(chunks);
        continue;
      }
      switch (kernel_.traversal) {
        case Traversal::elementwise: deal_elements(chunks); break;
        case Traversal::rows: deal_rows(chunks); break;
        case Traversal::columns: deal_columns(chunks); break;
      }
    }
    if (kernel_.traversal == Traversal::columns && anchor(kernel_)) deal_narrow_columns();
    return std::move(found_);
  }

 private:
  void deal_elements(GpuSchedule schedule) {
    schedule.kept_threads = usual_block;
    const int most = analysis_.items_for(64, schedule.lanes);
    for (schedule.items = std::max(most / 4, 1); schedule.items <= most; schedule.items *= 2) {
      schedule.kept_blocks =
          ceil_div(kept_steps(kernel_, schedule), std::int64_t{usual_block} * schedule.items);
      add(schedule);
    }
    if (schedule.layout == LaneLayout::flat || schedule.layout == LaneLayout::peeled) return;
    for (std::size_t axis = 0; axis < kernel_.lane_axis(); ++axis) deal_tiles(schedule, axis);
  }

  bool suits_tile(const GpuSchedule& schedule) const {
    const auto [cross_axis, width] = schedule.tile.value();
    const int elements = schedule.items * schedule.lanes;
    const bool spread = schedule.layout == LaneLayout::spread;
    const std::int64_t most = std::min<std::int64_t>(spread ? 16 : 32, 64 / itemsize_);
    const bool suits_thread =
        elements >= 4 && elements <= most && elements <= analysis_.most_unrolled;
    const bool suits_extents = schedule.tile_height() >= 2 &&
                               schedule.tile_height() / 2 < kernel_.extents[cross_axis] &&
                               schedule.tile_width() / 2 < lane_extent_;
    return suits_thread && suits_extents && (!spread || width >= warp_size);
  }

  void deal_tiles(GpuSchedule schedule, std::size_t cross_axis) {
    schedule.tile = {cross_axis, warp_size};
    schedule.staging = Staging::crosswise;
    if (windows(kernel_, schedule).empty()) {
      if (cross_axis + 1 != kernel_.lane_axis() || schedule.lanes == 1) return;
      schedule.staging = Staging::none;
    }
    for (const int width : {8, 16, 32, 64, 256}) {
      for (const int items : {1, 2, 4, 8, 16}) {
        schedule.tile->width = width;
        schedule.items = items;
        if (!suits_tile(schedule)) continue;
        const std::int64_t height = schedule.tile_height();
        const std::int64_t steps = steps_along(kernel_, schedule, kernel_.lane_axis());
        schedule.kept_blocks = kernel_.rows() / lane_extent_ / kernel_.extents[cross_axis] *
                               ceil_div(steps, width) *
                               ceil_div(kernel_.extents[cross_axis], height);
        add(schedule);
      }
    }
  }

  // A brief product with a vector is over before loops can reach their pace. It is quickest with
  // every load in flight at once, two to a thread, which the model of costs does not see.
  bool is_brief_product(const GpuSchedule& schedule) const {
    const double cache =
        hardware_.each.cache_bytes * static_cast<double>(hardware_.multiprocessors);
    const std::int64_t steps = row_steps(kernel_, schedule);
    return analysis_.sweeps == 1 && analysis_.bytes_of_vectors > 0 && !analysis_.scans &&
           kernel_.rows() >= hardware_.multiprocessors && steps >= 2 * warp_size &&
           steps <= 4 * largest_block &&
           static_cast<double>(kernel_.rows() * kernel_.row_length() * itemsize_) <= 1.5 * cache;
  }

  void deal_rows(GpuSchedule schedule) {
    if (is_brief_product(schedule)) {
      schedule.row_threads = power_of_two(row_steps(kernel_, schedule) / 2, 1, largest_block / 2);
      schedule.kept_threads = std::max(usual_block / schedule.row_threads, 1);
      return deal_row(schedule);
    }
    for (int threads = 1; threads <= largest_block; threads *= 2) {
      schedule.row_threads = threads;
      schedule.kept_threads = std::max(usual_block / (threads > 1 ? 2 : 1) / threads, 1);
      deal_row(schedule);
    }
  }

  // A thread takes the same columns of every row in its share, and keeps their partials.
  void deal_shares(GpuSchedule schedule) {
    if (schedule.layout != LaneLayout::adjacent) return;
    const std::int64_t partials = kernel_.partials();
    while (schedule.splits < hardware_.largest_cluster() &&
           kernel_.row_length() * itemsize_ > schedule.splits * budget::share_bytes_per_block) {
      schedule.splits *= 2;
      schedule.sharing = Sharing::cluster;
    }
    schedule.hold_rows = true;
    schedule.turns = static_cast<int>(ceil_div(kernel_.rows(), partials));
    // With more of a short row each, a warp's loads would scatter, and the warps be too few.
    constexpr std::int64_t most_bytes_a_thread = 48;
    const int fewest =
        power_of_two(ceil_div(kernel_.row_length() * itemsize_, most_bytes_a_thread), 1, warp_size);
    for (int threads = fewest; threads <= largest_block; threads *= 2) {
      schedule.row_threads = threads;
      schedule.kept_threads =
          static_cast<int>(std::gcd(std::max(usual_block / 2 / threads, 1), partials));
      schedule.kept_blocks = partials / schedule.kept_threads;
      schedule.items =
          static_cast<int>(ceil_div(row_steps(kernel_, schedule), threads * schedule.splits));
      const bool has_few_lanes = schedule.items * schedule.lanes <= 4;
      if (schedule.items * schedule.lanes <= std::min(analysis_.most_unrolled, most_items_offered))
        add(schedule);
      // No other kind of schedule can run the kernel, so it must spill registers if need be.
      if (found_.empty() && threads == largest_block) found_.push_back(completed(schedule));
      // Each warp of a cluster pays for every merge, so the fewest are the fastest.
      if ((has_few_lanes || schedule.splits > 1) && !found_.empty()) return;
    }
  }

  void deal_columns(GpuSchedule schedule) {
    const std::int64_t chunk_bytes = schedule.lanes * itemsize_;
    const int widest = power_of_two(ceil_div(kernel_.rows(), schedule.lanes), 1, usual_block);
    const int least = schedule.layout == LaneLayout::spread ? 16 : 1;
    const int narrowest = power_of_two(sector_bytes / chunk_bytes, least, std::max(widest, least));
    for (int across = narrowest; across <= widest; across *= 2) {
      if (across > 2 * warp_size && across < usual_block) continue;
      for (int block = usual_block; block <= largest_block; block *= 2) {
        if (block > usual_block && (analysis_.sweeps == 1 || across == usual_block)) break;
        schedule.kept_threads = across;
        schedule.row_threads = block / across;
        deal_row(schedule);
        if (block == usual_block) deal_column_tiles(schedule);
      }
    }
  }

  // An array whose neighbours lie along the rows is turned round in shared memory, batch by batch.
  void deal_column_tiles(GpuSchedule schedule) {
    const std::size_t along = kernel_.lane_axis();
    const bool stays_in_line =
        along == 0 || steps_along(kernel_, schedule, along) % schedule.kept_threads == 0;
    if (analysis_.sweeps > 1 || analysis_.scans || kernel_.extents.size() != along + 2 ||
        !stays_in_line || schedule.kept_threads > 2 * warp_size)
      return;
    schedule.tile = {along + 1, schedule.kept_threads};
    schedule.staging = Staging::crosswise;
    schedule.kept_blocks = ceil_div(kept_steps(kernel_, schedule), schedule.kept_threads);
    // A block loads nothing while it turns a batch round, so many small ones beat a few large.
    const auto elements = static_cast<int>(std::max<std::int64_t>(8, 32 / itemsize_));
    for (schedule.items = std::clamp(elements / schedule.lanes, 1, 16); schedule.items > 0;
         schedule.items /= 2) {
      const std::int64_t batches = ceil_div(kernel_.row_length(), schedule.tile_height());
      if (!suits_tile(schedule) || batches < 2 || windows(kernel_, schedule).empty()) continue;
      add(schedule);
      return split_row(schedule, batches);
    }
  }

  // A few threads span all the columns, with few lanes to spare.
  void deal_narrow_columns() {
    if (analysis_.sweeps > 1) return;
    for (int across = 1; across <= 16; across *= 2) {
      const std::int64_t lanes = ceil_div(lane_extent_, across);
      if (lanes < 3 || lanes > std::min(5, analysis_.most_unrolled) || lanes == 4) continue;
      deal_row({.lanes = static_cast<int>(lanes),
                .layout = LaneLayout::spread,
                .row_threads = usual_block / across,
                .kept_threads = across});
    }
  }

  // Chooses the items and the splits, given the threads.
  void deal_row(GpuSchedule schedule) {
    schedule.kept_blocks = ceil_div(kept_steps(kernel_, schedule), schedule.kept_threads);
    const bool may_cluster = analysis_.sweeps > 1 && !analysis_.scans &&
                             schedule.block_threads() >= least_cluster_block &&
                             schedule.row_threads >= hardware_.largest_cluster();
    for (int blocks = 1; blocks <= (may_cluster ? hardware_.largest_cluster() : 1); blocks *= 2) {
      schedule.splits = blocks;
      schedule.sharing = blocks > 1 ? Sharing::cluster : Sharing::none;
      hold_row(schedule);
      loop_over_row(schedule);
    }
  }

  void hold_row(GpuSchedule schedule) {
    const std::int64_t steps = row_steps(kernel_, schedule);
    const std::int64_t threads = schedule.row_threads * schedule.splits;
    const std::int64_t items = ceil_div(steps, threads);
    const bool is_light = items * schedule.lanes * itemsize_ < (schedule.splits > 1 ? 64 : 24);
    if (items > most_items_offered || items * schedule.lanes > analysis_.most_unrolled ||
        (is_light && threads > 1)) {
      return;
    }
    schedule.items = static_cast<int>(items);
    schedule.hold_rows = true;
    add(schedule);
    const std::int64_t row_bytes = kernel_.row_length() * itemsize_;
    if (kernel_.traversal != Traversal::rows || schedule.layout != LaneLayout::adjacent ||
        row_bytes % sector_bytes == 0 || schedule.row_threads > warp_size) {
      return;
    }
    schedule.staging = Staging::rows;
    if (threads == 1) {
      const std::int64_t most = analysis_.most_unrolled / kernel_.row_length();
      schedule.turns = power_of_two_within(std::min(staged_for_a_thread / row_bytes, most));
      schedule.kept_blocks = ceil_div(schedule.kept_blocks, schedule.turns);
    }
    add(schedule);
  }

  void loop_over_row(GpuSchedule schedule) {
    const std::int64_t steps = row_steps(kernel_, schedule);
    if (kernel_.traversal == Traversal::rows && schedule.row_threads < warp_size) return;
    schedule.whole_batches = !analysis_.scans;
    // Single loads take a register each, however narrow they are.
    const bool singly = schedule.layout == LaneLayout::spread || schedule.lanes == 1;
    const int most = analysis_.items_for(singly ? std::min<std::int64_t>(32 * itemsize_, 128) : 128,
                                         schedule.lanes);
    // Loads that all lanes share take few registers, and a longer batch spreads the cost of its
    // end.
    const int longest =
        analysis_.only_broadcasts() ? analysis_.items_for(256, schedule.lanes) : most;
    for (schedule.items = std::max(most / 2, 1); schedule.items <= longest; schedule.items *= 2) {
      const std::int64_t batches =
          ceil_div(steps, schedule.splits * schedule.row_threads * schedule.items);
      if (batches < (analysis_.sweeps > 1 ? 3 : 2)) continue;  // Holding the row is then better.
      add(schedule);
      if (analysis_.sweeps == 1) split_row(schedule, batches);
      if (kernel_.traversal != Traversal::columns || schedule.splits > 1) continue;
      GpuSchedule staged = schedule;
      staged.staging = Staging::whole;
      staged.unrolled = std::clamp(analysis_.most_unrolled / (staged.items * staged.lanes), 1,
                                   std::max(least_staged_steps / staged.items, 1));
      add(staged);
    }
  }

  void split_row(GpuSchedule schedule, std::int64_t batches) {
    if (schedule.kept_blocks > most_split_blocks || schedule.block_threads() < usual_block) return;
    const std::int64_t blocks_to_fill =
        hardware_.multiprocessors * largest_block / schedule.block_threads();
    if (analysis_.scans) {
      schedule.hold_rows = true;
      schedule.sharing = Sharing::decoupled_lookback;
      schedule.splits = batches;
      schedule.whole_batches = sure_items(schedule) == 0;
      if (schedule.kept_blocks < 2 * blocks_to_fill) add(schedule);
      return;
    }
    schedule.sharing = Sharing::last_merges;
    for (const std::int64_t fills : {1, 2, 8}) {
      const std::int64_t splits = std::min(fills * blocks_to_fill / schedule.kept_blocks, batches);
      if (splits <= schedule.splits) continue;
      schedule.splits = splits;
      add(schedule);
    }
  }

  int sure_items(const GpuSchedule& schedule) const {
    if (!schedule.hold_rows) return 0;
    const auto items = sure_steps(kernel_, schedule) / (schedule.splits * schedule.row_threads);
    // A scan's threads take their items in another order, so it is all or none.
    return analysis_.scans && items < schedule.items ? 0 : static_cast<int>(items);
  }

  // Keeps the schedule if it fits the device.
  void add(const GpuSchedule& schedule) {
    const bool leaves_device_idle = schedule.blocks() < hardware_.multiprocessors / 4;
    const bool stages_nothing =
        schedule.staging != Staging::none && windows(kernel_, schedule).empty();
    const int fitting = blocks_that_fit_registers(kernel_, analysis_, schedule);
    // Single loads and their addresses need many warps to hide them.
    const bool has_too_few_warps = holds_between_sweeps(schedule) &&
                                   schedule.layout == LaneLayout::spread &&
                                   fitting * schedule.block_threads() < largest_block;
    if ((leaves_device_idle && !found_.empty()) || stages_nothing || fitting == 0 ||
        has_too_few_warps || shared_bytes(kernel_, schedule) > most_shared_bytes) {
      return;
    }
    found_.push_back(completed(schedule));
  }

  bool holds_between_sweeps(const GpuSchedule& schedule) const {
    return schedule.hold_rows && analysis_.sweeps > 1;
  }

  // Left free, the compiler saves registers by putting off loads, even where no more blocks come.
  int resident_blocks(const GpuSchedule& schedule) const {
    const int most = std::min(blocks_that_fit_registers(kernel_, analysis_, schedule),
                              largest_block / schedule.block_threads());
    const std::int64_t offered = ceil_div(schedule.blocks(), hardware_.multiprocessors);
    if (kernel_.partials() > 0) return static_cast<int>(std::min<std::int64_t>(most, offered));
    if (holds_between_sweeps(schedule) || schedule.sharing == Sharing::decoupled_lookback)
      return most;
    const int half_full = largest_block / 2 / schedule.block_threads();
    return schedule.whole_batches && offered <= half_full ? half_full : 0;
  }

  // Fills in what follows from the choices made.
  GpuSchedule completed(GpuSchedule schedule) const {
    const std::int64_t span = std::int64_t{schedule.lanes} * schedule.lane_gap();
    const std::int64_t extent = schedule.layout == LaneLayout::flat ? kernel_.rows() : lane_extent_;
    schedule.ragged = schedule.layout == LaneLayout::peeled || extent % span != 0;
    schedule.sure_items = sure_items(schedule);
    const int elements_of_a_row =
        schedule.items * schedule.lanes / rows_per_thread(kernel_, schedule);
    schedule.shares_reciprocals = analysis_.sweeps > 0 && elements_of_a_row >= 4;
    schedule.resident_blocks = resident_blocks(schedule);
    schedule.prefetch = prefetch_for(kernel_, schedule, hardware_);
    return schedule;
  }

  const Kernel& kernel_;
  const CostAnalysis& analysis_;
  const Hardware& hardware_;
  std::int64_t lane_extent_;
  std::int64_t itemsize_;
  std::vector<GpuSchedule> found_;
};

}  // namespace

std::vector<GpuSchedule> candidates(const Kernel& kernel, const CostAnalysis& analysis,
                                    const Hardware& hardware) {
  std::vector<GpuSchedule> all = tallies(kernel, hardware);
  if (!all.empty()) return all;
  if (!kernel.is_nested()) all = Enumerator(kernel, analysis, hardware).run();
  if (analysis.contraction)
    std::ranges::copy(tilings(kernel, *analysis.contraction, hardware), std::back_inserter(all));
  return all;
}

}  // namespace sinter::passes
