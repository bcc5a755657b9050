#include "passes/schedule/schedule_cpu.hpp"

#include <algorithm>
#include <cstdlib>

namespace sinter::passes {
namespace {

using graph::ceil_div;

constexpr std::int64_t tile_elements = 1024;  // A few tiles of floats fit the first-level cache.
constexpr std::int64_t column_tile_elements = 4 * tile_elements;
constexpr std::int64_t fewest_lines = 16;  // In a tile of columns, to pay for their states.
constexpr std::int64_t longest_held_row = 8192;
constexpr std::int64_t short_row = 64;  // Below this, vectors are better filled across rows.
constexpr std::int64_t tiles_per_split = 16;
constexpr std::int64_t patch_side = 64;

bool can_split(const Kernel& kernel) {
  return kernel.sweeps() == 1 && !kernel.has(Instruction::Kind::scan);
}

// Whether an elementwise kernel has an array whose neighbours lie across its last axis. Tiles along
// that axis would use one element of each cache line.
bool suits_patches(const Kernel& kernel) {
  const std::size_t last = kernel.extents.size() - 1;
  if (last == 0 || kernel.extents[last] < patch_side) return false;
  bool crosses = false;
  for (const Instruction& access : kernel.code) {
    if (!access.accesses_memory()) continue;
    // Such stores may meet at an element, so their order must stay.
    if (access.kind == Instruction::Kind::store && !access.is_plain_access()) return false;
    const std::int64_t along = std::abs(access.address.strides[last]);
    const std::int64_t across = std::abs(access.address.strides[last - 1]);
    if (across != 0 && across < along) crosses = true;
  }
  return crosses;
}

CpuSchedule patches(const Kernel& kernel) {
  const std::int64_t length = kernel.extents.back();
  const std::int64_t rows = std::min(kernel.rows() / length, patch_side);
  return {.tile_rows = rows, .tile_length = std::min(length, patch_side / rows * patch_side)};
}

}  // namespace

CpuSchedule schedule_for_cpu(const Kernel& kernel, const Hardware& hardware) {
  if (kernel.traversal == Traversal::elementwise && suits_patches(kernel)) return patches(kernel);
  const std::int64_t rows = kernel.rows();
  const std::int64_t length = kernel.row_length();
  CpuSchedule schedule;
  schedule.by_column = kernel.traversal != Traversal::rows || (length < short_row && rows > length);
  if (kernel.traversal == Traversal::elementwise) {
    schedule.tile_rows = std::min(rows, tile_elements);
  } else if (schedule.by_column && length < short_row) {
    const std::int64_t fitting = column_tile_elements / length / 16 * 16;  // In whole vectors.
    schedule.tile_rows = std::min({rows, tile_elements / 4, fitting});
    schedule.tile_length = length;
  } else if (schedule.by_column) {
    // Memory is quicker in wide strips, but without splits only narrow ones keep threads busy.
    const bool is_wide = can_split(kernel) && length >= tiles_per_split * fewest_lines * 4;
    schedule.tile_rows = std::min(rows, is_wide ? tile_elements : tile_elements / 4);
    schedule.tile_length =
        std::min(length, std::max(fewest_lines, column_tile_elements / schedule.tile_rows));
  } else {
    schedule.tile_length = length <= longest_held_row ? length : 2 * tile_elements;
    schedule.tile_rows = std::clamp<std::int64_t>(tile_elements / length, 1, rows);
  }
  schedule.hold_rows = schedule.tile_length == length;
  if (can_split(kernel)) {
    const std::int64_t wanted = hardware.multiprocessors / ceil_div(rows, schedule.tile_rows);
    const std::int64_t possible = length / schedule.tile_length / tiles_per_split;
    schedule.splits = std::max<std::int64_t>(std::min(wanted, possible), 1);
  }
  return schedule;
}

}  // namespace sinter::passes
