#include "backend/runtime/counters.hpp"

#include <sinter/eval.hpp>

namespace sinter {
namespace backend {

constinit Counters counters;

}  // namespace backend

using backend::counters;

Stats stats() {
  return {.launches = counters.launches,
          .compilations = counters.compilations,
          .disk_hits = counters.disk_hits,
          .plan_hits = counters.plan_hits,
          .plan_misses = counters.plan_misses,
          .bytes_in_use = counters.bytes_in_use,
          .peak_bytes = counters.peak_bytes};
}

void reset_stats() {
  counters.launches = 0;
  counters.compilations = 0;
  counters.disk_hits = 0;
  counters.plan_hits = 0;
  counters.plan_misses = 0;
  counters.peak_bytes = counters.bytes_in_use.load();
}

}  // namespace sinter
