#include "graph/base/api_scope.hpp"

#include <atomic>

namespace sinter::graph {

ApiScope::Call& ApiScope::current() noexcept {
  thread_local constinit Call call = {nullptr, 0};
  return call;
}

std::uint64_t ApiScope::reserve_serials() {
  static constinit std::atomic<std::uint64_t> reserved = 0;
  return reserved.fetch_add(serials_reserved, std::memory_order_relaxed);
}

}  // namespace sinter::graph
