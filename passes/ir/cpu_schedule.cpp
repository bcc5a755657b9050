#include "passes/ir/cpu_schedule.hpp"

#include <fmt/core.h>

namespace sinter::passes {

std::string describe(const Kernel& kernel, const CpuSchedule& schedule) {
  if (kernel.traversal == Traversal::elementwise && schedule.by_column) {
    return fmt::format("tiles of {} elements", schedule.tile_rows);
  }
  std::string text = fmt::format("tiles of {} x {}", schedule.tile_rows, schedule.tile_length);
  if (schedule.splits > 1) text += fmt::format(", split {} ways", schedule.splits);
  if (kernel.sweeps() > 1)
    text += schedule.hold_rows ? ", rows held in cache" : ", rows read again";
  return text;
}

}  // namespace sinter::passes
