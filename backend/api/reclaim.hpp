// What happens when an allocation fails. No device's lock may be held.
#pragma once

#include <new>

#include <sinter/device.hpp>

#include "graph/base/api_scope.hpp"

namespace sinter::backend {

/// Gives back the plans, kernels and idle blocks of a device and of the host.
void release_caches(Device device);

/// Throws `OutOfMemory` unless the host can allocate so much, if need be by emptying its caches.
void require_host_room(std::int64_t bytes);

/// Returns `work()`. If that runs out of memory it calls `make_room()` and tries once more, and
/// then any failure to allocate is an `OutOfMemory`.
template <class Work, class MakeRoom>
auto retrying(Work&& work, MakeRoom&& make_room) {
  try {
    try {
      return work();
    } catch (const OutOfMemory&) {
      make_room();
    } catch (const std::bad_alloc&) {
      make_room();
    }
    return work();
  } catch (const std::bad_alloc&) {
    graph::fail<OutOfMemory>("the host has no room; release some arrays or work in parts");
  }
}

}  // namespace sinter::backend
