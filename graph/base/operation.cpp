#include "graph/base/operation.hpp"

#include <atomic>

namespace sinter::graph {

Operation::Call& Operation::current() {
  thread_local constinit Call call = {nullptr, 0};
  return call;
}

std::uint64_t Operation::reserve_serials() {
  static constinit std::atomic<std::uint64_t> reserved = 0;
  return reserved.fetch_add(serials_reserved, std::memory_order_relaxed);
}

}  // namespace sinter::graph
