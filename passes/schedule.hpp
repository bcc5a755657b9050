// How a kernel's work is dealt out, kept apart from what it computes.
#pragma once

#include <string>

#include "passes/hardware.hpp"
#include "passes/kernel.hpp"

namespace sinter::passes {

/// A chunk is `lanes` neighbours along the lane axis. A block has `row_threads` threads along the
/// reduced axes for each of `kept_threads` along the kept ones.
struct GpuSchedule {
  int lanes = 1;            ///< Elements that a thread loads in one instruction.
  bool ragged = false;      ///< The lane axis ends in a partial chunk.
  int items = 1;            ///< Chunks that a thread has in flight.
  int row_threads = 1;      ///< A power of two.
  int kept_threads = 1;     ///< A power of two.
  bool hold_rows = false;   ///< One batch of items covers a row, so it stays in registers.
  bool wide_index = false;  ///< Index arithmetic needs 64 bits.
  std::int64_t kept_blocks = 1;
  std::int64_t splits = 1;  ///< Blocks that share each row; the last to finish merges their states.

  int block_threads() const { return row_threads * kept_threads; }
};

/// The most blocks of rows that a split kernel has, each of which needs a counter.
inline constexpr std::int64_t most_split_blocks = 4096;

/// Room for the state of any reduction.
inline constexpr std::int64_t state_bytes = 32;

/// A tile is `tile_rows` rows by `tile_length` elements of each.
struct CpuSchedule {
  std::int64_t tile_rows = 1;
  std::int64_t tile_length = 1;
  bool by_column = false;  ///< Within a tile, neighbours belong to different rows.
  bool hold_rows = false;  ///< One tile covers a row.
  std::int64_t splits = 1;
};

/// Whether the device stays busy enough with each row left to one block, as a second sweep needs.
bool suits_whole_rows(Traversal traversal, std::int64_t rows, std::int64_t row_length,
                      const Hardware& hardware);

/// Whether `access` can move `lanes` elements with one aligned instruction.
bool is_vector_access(const Kernel& kernel, const Instruction& access, int lanes);

GpuSchedule schedule_for_gpu(const Kernel& kernel, const Hardware& hardware);
CpuSchedule schedule_for_cpu(const Kernel& kernel, const Hardware& hardware);

/// The scratch memory that a split kernel needs for its partial states.
std::int64_t workspace_bytes(const Kernel& kernel, const GpuSchedule& schedule);

/// One line for `explain()`.
std::string describe(const Kernel& kernel, const GpuSchedule& schedule);
std::string describe(const Kernel& kernel, const CpuSchedule& schedule);

}  // namespace sinter::passes
