#include <algorithm>

#include <fmt/core.h>

#include "passes/schedule.hpp"

namespace sinter::passes {
namespace {

using graph::ceil_div;

constexpr std::int64_t tile_elements = 1024;  // A few tiles of floats fit the first-level cache.
constexpr std::int64_t longest_held_row = 8192;
constexpr std::int64_t short_row = 24;  // Below this, vectors are better filled across rows.
constexpr std::int64_t tiles_per_split = 16;

}  // namespace

CpuSchedule schedule_for_cpu(const Kernel& kernel, const Hardware& hardware) {
  const std::int64_t rows = kernel.rows();
  const std::int64_t length = kernel.row_length();
  CpuSchedule schedule;
  schedule.by_column = kernel.traversal != Traversal::rows || (length < short_row && rows > length);
  if (kernel.traversal == Traversal::elementwise) {
    schedule.tile_rows = std::min(rows, tile_elements);
  } else if (schedule.by_column) {
    schedule.tile_rows = std::min(rows, tile_elements / 4);
    const std::int64_t fitting =
        length < short_row ? length : 4 * tile_elements / schedule.tile_rows;
    schedule.tile_length = std::min(length, fitting);
  } else {
    schedule.tile_length = length <= longest_held_row ? length : 2 * tile_elements;
    schedule.tile_rows = std::clamp<std::int64_t>(tile_elements / length, 1, rows);
  }
  schedule.hold_rows = schedule.tile_length == length;
  if (kernel.sweeps() == 1 && kernel.scan_depth() == 0) {
    const std::int64_t wanted = hardware.multiprocessors / ceil_div(rows, schedule.tile_rows);
    const std::int64_t possible = length / schedule.tile_length / tiles_per_split;
    schedule.splits = std::max<std::int64_t>(std::min(wanted, possible), 1);
  }
  return schedule;
}

std::string describe(const Kernel& kernel, const CpuSchedule& schedule) {
  if (kernel.traversal == Traversal::elementwise) {
    return fmt::format("tiles of {} elements", schedule.tile_rows);
  }
  std::string text = fmt::format("tiles of {} x {}", schedule.tile_rows, schedule.tile_length);
  if (schedule.splits > 1) text += fmt::format(", split {} ways", schedule.splits);
  if (kernel.sweeps() > 1)
    text += schedule.hold_rows ? ", rows held in cache" : ", rows read again";
  return text;
}

}  // namespace sinter::passes
