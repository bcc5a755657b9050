#include <algorithm>
#include <bit>
#include <limits>
#include <set>

#include <fmt/core.h>

#include "passes/schedule.hpp"

namespace sinter::passes {
namespace {

using graph::ceil_div;
using Kind = Instruction::Kind;

constexpr int warp_size = 32;
constexpr int usual_block = 256;
constexpr int largest_block = 1024;
constexpr std::int64_t threads_to_fill_multiprocessor = 1024;
constexpr std::int64_t bytes_in_flight = 64;  // For each thread, to cover memory's latency.
constexpr std::int64_t bytes_held = 128;      // For each thread, in registers between sweeps.
constexpr std::int64_t unrolled_instructions = 4000;  // Bounds compile time.
constexpr std::int64_t elements_for_one_block = 131072;
constexpr std::int64_t small_kernel = 1 << 18;  // In elements.

// The power of two that reaches `wanted`, held between two others.
int power_of_two(std::int64_t wanted, std::int64_t least, std::int64_t most) {
  return static_cast<int>(
      std::bit_ceil(static_cast<std::uint64_t>(std::clamp(wanted, least, most))));
}

int power_of_two_within(std::int64_t limit) {
  return static_cast<int>(
      std::bit_floor(static_cast<std::uint64_t>(std::max<std::int64_t>(limit, 1))));
}

class GpuScheduler {
 public:
  GpuScheduler(const Kernel& kernel, const Hardware& hardware)
      : kernel_(kernel),
        inner_level_(kernel.traversal == Traversal::elementwise ? Level::row : Level::element),
        threads_to_fill_(hardware.multiprocessors * threads_to_fill_multiprocessor),
        is_small_(kernel.rows() * kernel.row_length() <= small_kernel) {
    std::int64_t instructions = 1;
    std::set<ValueId> arrays;
    std::int64_t widest_guarded = 0;
    for (const Instruction& instruction : kernel.code) {
      if (instruction.kind == Kind::reduce) instructions += 8;
      if (instruction.kind == Kind::scan)
        instructions += kernel.traversal == Traversal::rows ? 60 : 150;
      if (instruction.level != inner_level_) continue;
      instructions += instruction.kind == Kind::apply
                          ? graph::cost(instruction.op, kernel[instruction.operands.back()].dtype)
                          : 2;
      if (instruction.kind != Kind::load) continue;
      // Further loads from one array mostly hit the cache, and of guarded loads few take place.
      if (instruction.guard) {
        widest_guarded = std::max(widest_guarded, itemsize(instruction.dtype));
      } else if (arrays.insert(instruction.array).second) {
        bytes_loaded_ += itemsize(instruction.dtype);
      }
    }
    bytes_loaded_ = std::max(bytes_loaded_, widest_guarded);
    most_unrolled_ = power_of_two_within(unrolled_instructions / instructions);
  }

  GpuSchedule run() {
    if (!kernel_.in_order) choose_lanes();
    switch (kernel_.traversal) {
      case Traversal::elementwise: deal_elements(); break;
      case Traversal::rows: deal_rows(); break;
      case Traversal::columns: deal_columns(); break;
    }
    schedule_.wide_index = needs_wide_index();
    return schedule_;
  }

 private:
  // The widest chunk for which most of the bytes that run along the lane axis move as vectors.
  void choose_lanes() {
    const std::size_t axis = kernel_.lane_axis();
    std::vector<const Instruction*> along;
    std::int64_t widest = 1;
    for (const Instruction& access : kernel_.code) {
      if (!access.accesses_memory() || access.level != inner_level_) continue;
      if (access.address.strides[axis] == 0 && !access.displacement) continue;
      along.push_back(&access);
      widest = std::max(widest, itemsize(access.dtype));
    }
    // Each lane of a column kernel has its own states, which cost registers and shuffles.
    const bool by_column = kernel_.traversal == Traversal::columns;
    const int useful = by_column && is_small_ ? 1 : by_column || along.empty() ? 4 : 16;
    int lanes = std::min({static_cast<int>(16 / widest), useful, most_unrolled_});
    for (; lanes > 1; lanes /= 2) {
      std::int64_t lead_of_vectors = 0;
      for (const Instruction* access : along) {
        // A guarded load is never a vector, but its lanes share their index arithmetic.
        if (access->guard && !access->displacement && access->address.strides[axis] == 1) continue;
        const std::int64_t bytes = kernel_.footprint(*access);
        lead_of_vectors += is_vector_access(kernel_, *access, lanes) ? bytes : -bytes;
      }
      if (lead_of_vectors >= 0 && (is_small_ || lanes <= kernel_.extents[axis])) break;
      if (is_small_) lanes = 2;  // Straight to single elements.
    }
    schedule_.lanes = lanes;
    schedule_.ragged = lanes > 1 && (is_small_ || kernel_.extents[axis] % lanes != 0);
  }

  // `count` elements that end in the lane axis, as chunks.
  std::int64_t chunks(std::int64_t count) const {
    const std::int64_t extent = kernel_.extents[kernel_.lane_axis()];
    return count / extent * ceil_div(extent, schedule_.lanes);
  }

  int items_for(std::int64_t bytes_wanted) const {
    const std::int64_t per_chunk = std::max<std::int64_t>(bytes_loaded_, 2) * schedule_.lanes;
    return power_of_two(ceil_div(bytes_wanted, per_chunk), 1,
                        std::clamp(most_unrolled_ / schedule_.lanes, 1, 8));
  }

  // The most bytes of one element that must outlast a sweep.
  std::int64_t bytes_kept_between_sweeps() const {
    const std::vector<Section> parts = sections(kernel_, true);
    Table<Ref, bool> wanted_later(kernel_.code.size());
    std::int64_t live = 0;
    std::int64_t most = 0;
    for (const Section& section : parts | std::views::reverse) {
      if (section.level != Level::element) continue;
      for (const Ref ref : section.code | std::views::reverse) {
        if (wanted_later[ref]) live -= std::max<std::int64_t>(itemsize(kernel_[ref].dtype), 4);
        kernel_[ref].for_each_input([&](Ref input) {
          if (kernel_[input].level != Level::element || wanted_later[input]) return;
          wanted_later[input] = true;
          live += std::max<std::int64_t>(itemsize(kernel_[input].dtype), 4);
        });
      }
      most = std::max(most, live);
    }
    return most;
  }

  int most_items_held() const {
    const std::int64_t per_element = std::max(bytes_kept_between_sweeps(), std::int64_t{4});
    return power_of_two_within(std::min<std::int64_t>(bytes_held / per_element, most_unrolled_) /
                               schedule_.lanes);
  }

  // Each block is one warp, which reads every write and applies those to the elements that it owns.
  void deal_targets() {
    schedule_.kept_threads = warp_size;
    schedule_.items = items_for(bytes_in_flight);
    schedule_.kept_blocks =
        std::min(ceil_div(kernel_.rows(), warp_size), threads_to_fill_ / usual_block);
  }

  void deal_elements() {
    if (kernel_.in_order) return deal_targets();
    const std::int64_t count = chunks(kernel_.rows());
    schedule_.kept_threads = usual_block;
    if (count >= threads_to_fill_ && !is_small_) schedule_.items = items_for(bytes_in_flight / 2);
    schedule_.kept_blocks = ceil_div(count, std::int64_t{usual_block} * schedule_.items);
  }

  // Gives a row of `count` chunks to at most `most_threads`, in registers if they can hold it.
  void deal_row(std::int64_t count, int least_threads, int most_threads) {
    const int items = items_for(bytes_in_flight);
    const int held = kernel_.sweeps() > 1 ? most_items_held() : items;
    const int usual = std::max(usual_block / schedule_.kept_threads, 1);
    const bool any_length = is_small_ && kernel_.rows() * usual <= 4 * threads_to_fill_;
    int threads = any_length
                      ? usual
                      : power_of_two(ceil_div(count, std::min(items, held)), least_threads, usual);
    if (kernel_.sweeps() > 1) threads = power_of_two(ceil_div(count, held), threads, most_threads);
    schedule_.row_threads = threads;
    schedule_.hold_rows =
        count <= std::int64_t{threads} * held && (kernel_.sweeps() > 1 || !any_length);
    const int least_items = any_length ? std::min(items, held) : 1;
    schedule_.items =
        schedule_.hold_rows ? power_of_two(ceil_div(count, threads), least_items, held) : items;
  }

  void split_if_idle(std::int64_t count) {
    if (schedule_.hold_rows || kernel_.sweeps() > 1 || kernel_.scan_depth() > 1) return;
    const std::int64_t batches =
        ceil_div(count, std::int64_t{schedule_.row_threads} * schedule_.items);
    const std::int64_t running = schedule_.kept_blocks * schedule_.block_threads();
    // A split scan reads its input twice, so it must be further from filling the device.
    const std::int64_t enough = threads_to_fill_ / (kernel_.scan_depth() > 0 ? 2 : 1);
    if (running >= enough || batches < 8 || schedule_.kept_blocks > most_split_blocks) return;
    schedule_.splits =
        std::clamp<std::int64_t>(batches / 2, 1, ceil_div(4 * threads_to_fill_, running));
  }

  void deal_rows() {
    const std::int64_t count = chunks(kernel_.row_length());
    // Fewer threads than these would use only part of each 32-byte sector that they load.
    deal_row(count, power_of_two(count, 1, schedule_.lanes > 1 ? 4 : 8), largest_block);
    schedule_.kept_threads = std::max(usual_block / 2 / schedule_.row_threads, 1);
    schedule_.kept_blocks = ceil_div(kernel_.rows(), schedule_.kept_threads);
    split_if_idle(count);
  }

  void deal_columns() {
    const std::int64_t count = chunks(kernel_.rows());
    const std::int64_t length = kernel_.row_length();
    const std::int64_t adjacent = chunks(kernel_.extents[kernel_.lane_axis()]);
    const int across = (kernel_.sweeps() > 1 ? warp_size : 2 * warp_size) / schedule_.lanes;
    schedule_.kept_threads =
        power_of_two(is_small_ && adjacent > 4 ? across : adjacent, 1, std::min(across, warp_size));
    const bool enough_columns = count >= threads_to_fill_ && adjacent >= warp_size;
    if (enough_columns && kernel_.sweeps() == 1) schedule_.kept_threads = usual_block;
    deal_row(length, 1, largest_block / schedule_.kept_threads);
    schedule_.kept_threads = std::max(schedule_.kept_threads, usual_block / schedule_.row_threads);
    schedule_.kept_blocks = ceil_div(count, schedule_.kept_threads);
    split_if_idle(length);
  }

  bool needs_wide_index() const {
    // The margin covers the positions past the end that a last, partial batch computes.
    constexpr std::int64_t limit = std::numeric_limits<std::int32_t>::max() - (1 << 26);
    std::int64_t largest = std::max(kernel_.rows(), kernel_.row_length());
    for (const Instruction& instruction : kernel_.code) {
      std::int64_t span = instruction.kind == Kind::within
                              ? std::abs(instruction.address.offset) + instruction.extent
                              : 0;
      for (std::size_t axis = 0; axis < instruction.address.strides.size(); ++axis) {
        span += std::abs(instruction.address.strides[axis]) * kernel_.extents[axis];
      }
      largest = std::max(largest, span);
    }
    return largest > limit;
  }

  const Kernel& kernel_;
  Level inner_level_;
  std::int64_t threads_to_fill_;
  // A launch costs more than such a kernel's work, so it takes a schedule that suits many sizes,
  // and a loop over growing slices compiles few kernels.
  bool is_small_;
  std::int64_t bytes_loaded_ = 0;  // For each element.
  int most_unrolled_ = 1;          // Elements for each thread.
  GpuSchedule schedule_;
};

}  // namespace

bool suits_whole_rows(Traversal traversal, std::int64_t rows, std::int64_t row_length,
                      const Hardware& hardware) {
  const std::int64_t rows_per_block =
      traversal == Traversal::columns ? std::min<std::int64_t>(rows, warp_size) : 1;
  return rows / rows_per_block >= hardware.multiprocessors * 3 / 4 ||
         row_length * rows_per_block <= elements_for_one_block;
}

bool is_vector_access(const Kernel& kernel, const Instruction& access, int lanes) {
  const auto& [offset, strides] = access.address;
  for (std::size_t axis = 0; axis < strides.size(); ++axis) {
    if (axis == kernel.lane_axis() ? strides[axis] != 1 : strides[axis] % lanes != 0) return false;
  }
  return offset % lanes == 0 && access.is_plain_access();
}

GpuSchedule schedule_for_gpu(const Kernel& kernel, const Hardware& hardware) {
  return GpuScheduler(kernel, hardware).run();
}

std::int64_t workspace_bytes(const Kernel& kernel, const GpuSchedule& schedule) {
  if (schedule.splits == 1) return 0;
  const std::int64_t states = std::ranges::count(kernel.code, Kind::reduce, &Instruction::kind) +
                              std::ranges::count(kernel.code, Kind::scan, &Instruction::kind);
  const std::int64_t lanes = kernel.traversal == Traversal::columns ? schedule.lanes : 1;
  return states * schedule.splits * schedule.kept_blocks * schedule.kept_threads * lanes *
         state_bytes;
}

std::string describe(const Kernel& kernel, const GpuSchedule& schedule) {
  std::string text = fmt::format("{} blocks of {} threads, {} x {} elements a thread",
                                 schedule.kept_blocks * schedule.splits, schedule.block_threads(),
                                 schedule.items, schedule.lanes);
  if (kernel.traversal == Traversal::elementwise) return text;
  text += fmt::format(", {} threads a row", schedule.row_threads);
  if (schedule.splits > 1) text += fmt::format(", split {} ways", schedule.splits);
  if (schedule.splits > 1 && kernel.scan_depth() > 0) text += " in two passes";
  if (kernel.sweeps() > 1)
    text += schedule.hold_rows ? ", rows held in registers" : ", rows read again";
  return text;
}

}  // namespace sinter::passes
