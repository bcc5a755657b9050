#include "passes/ir/capacity.hpp"

#include <algorithm>

#include "passes/ir/gpu_schedule.hpp"

namespace sinter::passes {
namespace {

constexpr std::int64_t bytes_held_by_a_block = 128 * 1024;  // Half a multiprocessor's registers.
constexpr std::int64_t elements_for_one_block = 131072;     // They take about as long as a launch.
constexpr std::int64_t elements_for_one_launch = 1 << 20;

constexpr std::int64_t narrowest_strip = 64;  // In bytes; memory delivers no fewer.

// A misaligned strip shares its first and last sectors, and so must be wider to pay.
std::int64_t rows_per_block(const Lines& lines) {
  if (lines.traversal != Traversal::columns) return 1;

  const bool aligned = lines.rows * lines.itemsize % sector_bytes == 0;
  return std::min(lines.rows, narrowest_strip * (aligned ? 1 : 2) / lines.itemsize);
}

std::int64_t blocks_per_row(const Lines& lines, const Hardware& hardware) {
  return lines.scanned ? 1 : hardware.largest_cluster();
}

}  // namespace

std::int64_t stored_itemsize(const Program& program, const Value& value) {
  const bool widens_half =
      applies(value, graph::Op::cast) && graph::is_half(program[value.operands[0]].dtype);
  return widens_half && value.dtype == float32 ? 2 : itemsize(value.dtype);
}

bool stays_on_chip(const Lines& lines, const Hardware& hardware) {
  // Columns of halves have so much arithmetic for each byte that a second block must hide it.
  const bool needs_two = lines.itemsize == 2 && lines.traversal == Traversal::columns;
  const std::int64_t bytes = bytes_held_by_a_block / (needs_two ? 2 : 1);
  const std::int64_t held_itemsize = std::max<std::int64_t>(lines.itemsize, 4);
  return lines.length <=
         bytes * blocks_per_row(lines, hardware) / (rows_per_block(lines) * held_itemsize);
}

bool suits_whole_rows(const Lines& lines, const Hardware& hardware) {
  // Columns that must be read again anyway are read faster by kernels of their own.
  if (hardware.is_gpu() && lines.traversal == Traversal::columns &&
      lines.rows * lines.length > elements_for_one_launch && !stays_on_chip(lines, hardware)) {
    return false;
  }
  const std::int64_t side_by_side = rows_per_block(lines);
  return lines.length * side_by_side <= elements_for_one_block ||
         lines.rows / side_by_side * blocks_per_row(lines, hardware) >=
             hardware.multiprocessors * 3 / 4;
}

}  // namespace sinter::passes
