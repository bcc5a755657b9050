#include "graph/operation.hpp"

#include <atomic>

namespace sinter::graph {

std::uint64_t Operation::reserve_serials() {
  static constinit std::atomic<std::uint64_t> reserved = 0;
  return reserved.fetch_add(serials_reserved, std::memory_order_relaxed);
}

}  // namespace sinter::graph
