#include "passes/schedule/small_schedule.hpp"

#include <algorithm>

#include "passes/schedule/staging.hpp"

namespace sinter::passes {
namespace {

using graph::ceil_div;

constexpr std::int64_t small_for_a_multiprocessor = 2048;  // In elements.
constexpr std::int64_t bytes_in_flight = 64;               // For each thread.
constexpr std::int64_t bytes_held = 128;                   // For each thread.
constexpr int most_small_items = 8;
constexpr std::int64_t tall_column = 128;
constexpr std::int64_t least_batches_split = 8;

class SmallScheduler {
 public:
  SmallScheduler(const Kernel& kernel, const CostAnalysis& analysis, const Hardware& hardware)
      : kernel_(kernel), analysis_(analysis), threads_to_fill_(hardware.multiprocessors * 1024) {}

  GpuSchedule run() {
    if (kernel_.traversal != Traversal::columns && !kernel_.in_order) choose_lanes();
    switch (kernel_.traversal) {
      case Traversal::elementwise: kernel_.in_order ? deal_targets() : deal_elements(); break;
      case Traversal::rows: deal_rows(); break;
      case Traversal::columns: deal_columns(); break;
    }
    return schedule_;
  }

 private:
  // Whole vectors if most of the bytes along the lane axis can move so, and else single elements.
  void choose_lanes() {
    const std::size_t axis = kernel_.lane_axis();
    std::vector<const Instruction*> along;
    std::int64_t widest = 1;
    for (const Ref ref : analysis_.holding_rows.accesses) {
      const Instruction& access = kernel_[ref];
      if (access.address.strides[axis] == 0 && !access.displacement) continue;
      along.push_back(&access);
      widest = std::max(widest, itemsize(access.dtype));
    }
    schedule_.lanes = std::min(along.empty() ? 4 : static_cast<int>(vector_bytes / widest),
                               analysis_.most_unrolled);
    std::int64_t lead_of_vectors = 0;
    for (const Instruction* access : along) {
      // A predicated load is never a vector, but its lanes share their index arithmetic.
      if (access->predicate && !access->displacement && access->address.strides[axis] == 1)
        continue;
      const std::int64_t bytes = kernel_.footprint(*access);
      lead_of_vectors += is_vector_access(kernel_, schedule_, *access) ? bytes : -bytes;
    }
    if (lead_of_vectors < 0) schedule_.lanes = 1;
    schedule_.ragged = schedule_.lanes > 1;
  }

  int usual_items() const {
    return std::min(analysis_.items_for(bytes_in_flight, schedule_.lanes), most_small_items);
  }

  int most_items_held() const {
    const std::int64_t elements = bytes_held / std::max<std::int64_t>(analysis_.bytes_held, 4);
    return power_of_two_within(std::min<std::int64_t>(elements, analysis_.most_unrolled) /
                               schedule_.lanes);
  }

  // Each block is one warp, which reads every write and applies those to the elements that it owns.
  void deal_targets() {
    schedule_.kept_threads = warp_size;
    schedule_.items = usual_items();
    schedule_.kept_blocks =
        std::min(ceil_div(kernel_.rows(), warp_size), threads_to_fill_ / usual_block);
  }

  void deal_elements() {
    schedule_.kept_threads = usual_block;
    if (kernel_.rows() > 8 * threads_to_fill_) schedule_.items = usual_items();
    schedule_.kept_blocks =
        ceil_div(kept_steps(kernel_, schedule_), std::int64_t{usual_block} * schedule_.items);
  }

  // Gives a row to at most `most_threads`, in registers if they can hold it.
  void deal_row(int least_threads, int most_threads) {
    const std::int64_t count = row_steps(kernel_, schedule_);
    const bool many_sweeps = analysis_.sweeps > 1;
    const int items = usual_items();
    const int held = many_sweeps ? most_items_held() : items;
    // A few long columns are quicker with all the threads that a block can have.
    const bool is_tall = kernel_.traversal == Traversal::columns && count >= tall_column &&
                         kernel_.rows() * warp_size <= threads_to_fill_ && !analysis_.scans;
    const int block = is_tall ? largest_block : usual_block;
    const int usual = std::clamp(block / schedule_.kept_threads, 1, most_threads);
    const bool any_length = kernel_.rows() * usual <= 4 * threads_to_fill_;
    int threads = any_length
                      ? usual
                      : power_of_two(ceil_div(count, std::min(items, held)), least_threads, usual);
    if (many_sweeps) threads = power_of_two(ceil_div(count, held), threads, most_threads);
    schedule_.row_threads = threads;
    schedule_.hold_rows = count <= std::int64_t{threads} * held && (many_sweeps || !any_length);
    const int least_items = any_length ? std::min(items, held) : 1;
    schedule_.items =
        schedule_.hold_rows ? power_of_two(ceil_div(count, threads), least_items, held) : items;
  }

  void deal_blocks() {
    schedule_.kept_blocks = ceil_div(kept_steps(kernel_, schedule_), schedule_.kept_threads);
    const std::int64_t batches = ceil_div(row_steps(kernel_, schedule_),
                                          std::int64_t{schedule_.row_threads} * schedule_.items);
    const std::int64_t running = schedule_.kept_blocks * schedule_.block_threads();
    // A gather waits for its indices and then for pages far apart, so its batches take longer.
    const bool gathers = kernel_.has(Instruction::Kind::check);
    const std::int64_t least = least_batches_split / (gathers ? 2 : 1);
    if (analysis_.sweeps > 1 || running >= threads_to_fill_ || batches < least) return;
    schedule_.hold_rows = analysis_.scans;
    schedule_.sharing = analysis_.scans ? Sharing::decoupled_lookback : Sharing::last_merges;
    schedule_.splits = analysis_.scans ? batches
                                       : std::min(gathers ? batches : batches / 2,
                                                  ceil_div(4 * threads_to_fill_, running));
  }

  void deal_rows() {
    // Fewer threads than these would use only part of each 32-byte sector that they load.
    deal_row(power_of_two(row_steps(kernel_, schedule_), 1, schedule_.lanes > 1 ? 4 : 8),
             largest_block);
    schedule_.kept_threads = std::max(usual_block / 2 / schedule_.row_threads, 1);
    deal_blocks();
  }

  void deal_columns() {
    const std::int64_t adjacent = kernel_.extents[kernel_.lane_axis()];
    // Many large states may need fewer threads, to fit shared memory.
    for (int block = largest_block;; block /= 2) {
      schedule_ = {.kept_threads = adjacent > 4 ? warp_size : power_of_two(adjacent, 1, 4)};
      deal_row(1, block / schedule_.kept_threads);
      schedule_.kept_threads =
          std::max(schedule_.kept_threads, std::min(usual_block, block) / schedule_.row_threads);
      deal_blocks();
      if (shared_bytes(kernel_, schedule_) <= most_shared_bytes) return;
    }
  }

  const Kernel& kernel_;
  const CostAnalysis& analysis_;
  std::int64_t threads_to_fill_;
  GpuSchedule schedule_;
};

}  // namespace

bool is_small(const Kernel& kernel, const Hardware& hardware) {
  return kernel.rows() * kernel.row_length() <=
         hardware.multiprocessors * small_for_a_multiprocessor;
}

GpuSchedule small_schedule(const Kernel& kernel, const CostAnalysis& analysis,
                           const Hardware& hardware) {
  return SmallScheduler(kernel, analysis, hardware).run();
}

}  // namespace sinter::passes
