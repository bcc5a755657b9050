#pragma once

#include <cstdint>
#include <optional>

#include <sinter/device.hpp>

#pragma GCC visibility push(default)
namespace sinter {

/// One device's memory, in bytes.
struct MemoryUsage {
  std::int64_t in_use = 0;  ///< Held by arrays and workspaces.
  std::int64_t cached = 0;  ///< Freed, and kept for reuse.
  std::int64_t reserved =
      0;  ///< Taken from the system: both of those, and on a GPU the pool's spare.
  std::optional<std::int64_t> limit = {};
};

/// The device's memory as it stands.
MemoryUsage memory_usage(Device device = default_device());

/// Caps `in_use` plus `cached`; what would pass the cap throws `OutOfMemory`. Arrays that already
/// exceed it are kept. `std::nullopt` lifts it.
void set_memory_limit(std::optional<std::int64_t> bytes, Device device = default_device());

/// Waits for the device, and gives the system back the memory that no array holds.
void release_cached_memory(Device device = default_device());

}  // namespace sinter
#pragma GCC visibility pop
