#include "backend/api/reclaim.hpp"

#include "backend/api/evaluator.hpp"
#include "backend/cpu/cpu_backend.hpp"
#include "passes/ir/amounts.hpp"

namespace sinter::backend {
namespace {

// Memory that is never touched costs little, whatever its size.
bool can_allocate(std::int64_t bytes) {
  void* volatile trial = ::operator new(static_cast<std::size_t>(bytes), std::nothrow);
  const bool succeeded = trial != nullptr;
  ::operator delete(trial);
  return succeeded;
}

}  // namespace

void release_caches(Device device) {
  Evaluator::of(device).release_caches();
  if (!device.is_cpu()) release_caches(Device::cpu());
}

void require_host_room(std::int64_t bytes) {
  constexpr std::int64_t worth_asking = 1 << 20;
  if (bytes < worth_asking) return;
  if (bytes <= cpu::physical_bytes()) {
    if (can_allocate(bytes)) return;
    release_caches(Device::cpu());
    if (can_allocate(bytes)) return;
  }
  graph::fail<OutOfMemory>("the host has no room for {}; work in parts",
                           passes::describe_bytes(bytes));
}

}  // namespace sinter::backend
