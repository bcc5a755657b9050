#include <sinter/memory.hpp>

#include "backend/api/devices.hpp"
#include "graph/base/api_scope.hpp"

namespace sinter {

MemoryUsage memory_usage(Device device) {
  const graph::ApiScope scope("memory_usage");
  return backend::backend_for(device).memory().usage();
}

void set_memory_limit(std::optional<std::int64_t> bytes, Device device) {
  const graph::ApiScope scope("set_memory_limit");
  if (bytes && *bytes < 0) {
    graph::fail<ValueError>("a limit of {} bytes is negative; for none, give std::nullopt", *bytes);
  }
  backend::backend_for(device).memory().set_limit(bytes);
}

void release_cached_memory(Device device) {
  const graph::ApiScope scope("release_cached_memory");
  backend::backend_for(device).memory().release_idle();
}

}  // namespace sinter
