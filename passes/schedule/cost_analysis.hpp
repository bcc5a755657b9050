#pragma once

#include <algorithm>
#include <vector>

#include "passes/ir/gpu_schedule.hpp"
#include "passes/schedule/tiling_cost.hpp"
#include "passes/schedule/vectorize_loads.hpp"

namespace sinter::passes {

/// What a kernel asks of a GPU for each element, whatever its schedule.
struct CostAnalysis {
  explicit CostAnalysis(const Kernel& kernel);

  /// The work of one element, over all the sweeps.
  struct Work {
    std::vector<Ref> accesses;  ///< Once for each time that it is made.
    std::vector<Ref> draws;     ///< Likewise. Their instructions depend on the schedule.
    double instructions = 0;
    double shared_instructions = 0;  ///< Those whose results are the same in all lanes.
    int phases = 0;                  ///< Loops over a thread's items.
  };
  Work holding_rows;
  Work reading_again;
  const Work& work_under(const GpuSchedule& schedule) const {
    return schedule.hold_rows ? holding_rows : reading_again;
  }

  std::int64_t itemsize = 4;  ///< Of the anchor, if there is one.
  std::map<Ref, VectorLoad> vector_loads;
  double row_instructions = 0;
  double batch_instructions = 0;     ///< For each row, after each batch.
  double merge_instructions = 0;     ///< To merge one state of each reduction.
  std::int64_t row_traffic = 0;      ///< The bytes that are loaded or stored once a row, in all.
  std::int64_t bytes_loaded = 0;     ///< In flight together.
  std::int64_t bytes_broadcast = 0;  ///< Likewise, but loaded once for a whole chunk.
  std::int64_t bytes_loaded_singly = 0;  ///< `bytes_loaded`, at a register for each load.
  std::int64_t bytes_of_vectors = 0;     ///< Of `bytes_loaded`, what all the rows of a sweep share.
  std::int64_t bytes_held = 0;           ///< In registers from one sweep to the next.
  std::int64_t bytes_scanned = 0;        ///< In a running product, with its exponent.
  std::int64_t bytes_totalled = 0;       ///< In registers from one row to the next.
  std::int64_t row_bytes = 0;            ///< In registers for each row, during the sweeps.
  int most_unrolled = 1;                 ///< Elements for each thread, to bound compile time.
  int sweeps = 0;
  bool scans = false;
  std::optional<ContractionWork> contraction;

  /// Whether every load is one for a whole chunk, as in a reduction over all pairs.
  bool only_broadcasts() const { return bytes_loaded == 0 && bytes_broadcast > 0; }

  /// What an element's loads take in registers.
  std::int64_t bytes_in_flight(int lanes) const {
    return lanes > 1 ? bytes_loaded : bytes_loaded_singly;
  }

  /// Chunks of `lanes` that keep about `bytes` of a thread's loads in flight; a power of two.
  int items_for(std::int64_t bytes, int lanes) const;
};

/// Rough GPU instructions for one of a kernel's. Loads and stores are left out, since what they
/// cost depends on the schedule.
double instructions_of(const Kernel& kernel, const Instruction& instruction);

/// What a value takes in registers.
inline std::int64_t register_bytes(DType dtype) {
  return std::max<std::int64_t>(itemsize(dtype), 4);
}

/// The power of two that reaches `wanted`, held between two others.
int power_of_two(std::int64_t wanted, std::int64_t least, std::int64_t most);

/// The largest power of two within `limit`, or 1.
int power_of_two_within(std::int64_t limit);

}  // namespace sinter::passes
