// How a kernel's work is dealt out on the CPU, kept apart from what it computes.
#pragma once

#include <string>

#include "passes/ir/kernel.hpp"

namespace sinter::passes {

/// Room for the state of any reduction.
inline constexpr std::int64_t state_bytes = 40;

/// A tile is `tile_rows` rows by `tile_length` elements of each.
struct CpuSchedule {
  std::int64_t tile_rows = 1;
  std::int64_t tile_length = 1;
  /// Within a tile, neighbours belong to different rows. If not, an elementwise kernel takes
  /// patches.
  bool by_column = false;
  bool hold_rows = false;  ///< One tile covers a row.
  std::int64_t splits = 1;
};

/// One line for `explain()`.
std::string describe(const Kernel& kernel, const CpuSchedule& schedule);

}  // namespace sinter::passes
