#include "backend/counters.hpp"

#include <sinter/eval.hpp>

namespace sinter {
namespace backend {

constinit Counters counters;

void Counters::count_bytes(std::int64_t bytes) {
  const std::int64_t now = bytes_in_use += bytes;
  std::int64_t peak = peak_bytes;
  while (now > peak && !peak_bytes.compare_exchange_weak(peak, now)) {
  }
}

}  // namespace backend

using backend::counters;

Stats stats() {
  return {.launches = counters.launches,
          .compilations = counters.compilations,
          .plan_hits = counters.plan_hits,
          .plan_misses = counters.plan_misses,
          .bytes_in_use = counters.bytes_in_use,
          .peak_bytes = counters.peak_bytes};
}

void reset_stats() {
  counters.launches = 0;
  counters.compilations = 0;
  counters.plan_hits = 0;
  counters.plan_misses = 0;
  counters.peak_bytes = counters.bytes_in_use.load();
}

}  // namespace sinter
