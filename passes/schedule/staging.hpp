// What a schedule keeps in shared memory.
#pragma once

#include <vector>

#include "passes/ir/gpu_schedule.hpp"

namespace sinter::passes {

/// What a block may declare without asking the driver for more.
inline constexpr std::int64_t most_shared_bytes = 48 * 1024;

/// What the system takes of a multiprocessor's shared memory for each block.
inline constexpr std::int64_t reserved_shared_bytes = 1024;

/// A piece of shared memory that stands in for part of an array.
struct Window {
  DType dtype;
  std::int64_t capacity;  ///< In elements.
  std::vector<Ref> loads = {};
  std::optional<Ref> store = {};  ///< It is copied out at the end.
  SymInt first = 0;               ///< The part of the array that is staged whole.
  std::int64_t count = 0;
};

/// The windows that the schedule's staging calls for; none if no access suits it.
std::vector<Window> windows(const Kernel& kernel, const GpuSchedule& schedule);

/// The distance between the lines of a crosswise window, which keeps them in different banks.
std::int64_t tile_pitch(const GpuSchedule& schedule, DType dtype);

/// The room that one sweep needs for the states that a cluster's blocks send, and a counter.
std::int64_t inbox_bytes(const Kernel& kernel, const GpuSchedule& schedule);

/// All the shared memory of a block.
std::int64_t shared_bytes(const Kernel& kernel, const GpuSchedule& schedule);

}  // namespace sinter::passes
