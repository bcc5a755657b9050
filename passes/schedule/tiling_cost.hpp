// A model of how long a tiled contraction takes.
#pragma once

#include "passes/ir/gpu_schedule.hpp"
#include "passes/ir/hardware.hpp"
#include "passes/schedule/contraction.hpp"

namespace sinter::passes {

/// What a contraction asks of a GPU, whatever its tiling.
struct ContractionWork {
  ContractionWork(const Kernel& kernel, Contraction found);

  /// For each element of a side.
  struct Side {
    double instructions = 0;
    int loaded_bytes = 0;
    int loaded_words = 0;  ///< In registers.
    int staged_words = 0;
  };

  Contraction contraction;
  std::array<Side, 2> sides = {};
  double pair = 0;         ///< Instructions for each term.
  double epilogue = 0;     ///< Instructions for each result.
  int words_a_result = 0;  ///< Registers, while its terms are taken.
  bool revisits = false;   ///< A reduction goes over a few terms several times.
  double traffic = 0;      ///< The least bytes that come from memory, or go there.
};

/// The registers that a thread needs.
int registers_for(const ContractionWork& work, const Kernel& kernel, const GpuSchedule& schedule);

/// The blocks that one multiprocessor runs together.
std::int64_t blocks_at_once(const ContractionWork& work, const Kernel& kernel,
                            const GpuSchedule& schedule, const Hardware& hardware);

/// The kernel's running time, in a multiprocessor's clocks.
double estimated_clocks(const ContractionWork& work, const Kernel& kernel,
                        const GpuSchedule& schedule, const Hardware& hardware);

}  // namespace sinter::passes
