#pragma once

#include "passes/schedule/cost_analysis.hpp"

namespace sinter::passes {

/// What a schedule's loads and stores ask of each level of memory.
struct Traffic {
  double requests = 0;    ///< Instructions for one chunk.
  double addresses = 0;   ///< Worked out for one chunk.
  double wavefronts = 0;  ///< Turns at the first-level cache or shared memory, for a warp's chunks.
  double cache_bytes = 0;     ///< To and from the second-level cache, for one chunk.
  double memory_bytes = 0;    ///< For the whole kernel, with a surcharge on narrow strips.
  double repeated_bytes = 0;  ///< Likewise for later sweeps, unless the cache still has them.
};

Traffic traffic_of(const Kernel& kernel, const CostAnalysis& analysis, const GpuSchedule& schedule);

}  // namespace sinter::passes
