#pragma once

#include "passes/schedule/tiling_cost.hpp"

namespace sinter::passes {

/// The ways to tile a contraction that fit a multiprocessor's registers and shared memory.
std::vector<GpuSchedule> tilings(const Kernel& kernel, const ContractionWork& work,
                                 const Hardware& hardware);

/// The tiles along a kept axis, each of whose points counts as one unless it is a side.
std::int64_t tiles_along(const Kernel& kernel, const Contraction& contraction, const Tiling& tiling,
                         std::size_t axis);

/// The product of those over the outer axes: the tiles that go into the same final results.
std::int64_t outer_tiles(const Kernel& kernel, const Contraction& contraction,
                         const Tiling& tiling);

/// 1 if the columns can read what is staged for the rows, and otherwise 2.
std::size_t staged_sides(const Kernel& kernel, const Contraction& contraction,
                         const Tiling& tiling);

/// The most runs along the sweep that neighbouring threads take, before they go on to the next
/// line.
inline constexpr int most_runs_in_line = 8;

/// The gap that follows each run of steps of a staged value, in elements. It spreads over the banks
/// the threads that write across its lines.
int staged_skew(const Tiling& tiling, const Tiling::Side& side, DType dtype);

/// The shared memory for one batch of a staged value. There are two, so that the next can be
/// written while one is read.
std::int64_t staged_bytes(const Tiling& tiling, const Tiling::Side& side, DType dtype);

/// All the shared memory of a block. Its merges use what has held the batches.
std::int64_t tile_bytes(const Kernel& kernel, const Contraction& contraction,
                        const GpuSchedule& schedule);

/// Whether a load of a side moves each run as a vector.
bool loads_runs(const Kernel& kernel, const Contraction::Side& operands, const Tiling::Side& side,
                const Instruction& load);

/// Whether an instruction stores the neighbouring columns of a patch as a vector.
bool stores_vectors(const Kernel& kernel, const Contraction& contraction, const Tiling& tiling,
                    const Instruction& any);

}  // namespace sinter::passes
