// How a kernel's work is dealt out to a GPU's threads, kept apart from what it computes.
#pragma once

#include <map>
#include <optional>
#include <string>

#include "passes/ir/kernel.hpp"
#include "passes/ir/tally.hpp"
#include "passes/ir/tiling.hpp"

namespace sinter::passes {

inline constexpr int warp_size = 32;
inline constexpr int usual_block = 256;
inline constexpr int largest_block = 1024;
inline constexpr int registers_per_multiprocessor = 64 * 1024;
inline constexpr int vector_bytes = 16;
inline constexpr int sector_bytes = 32;  ///< The least that the caches move.

/// The most blocks of rows that a split kernel has, each of which needs a counter.
inline constexpr std::int64_t most_split_blocks = 4096;
/// One more counts the blocks that are done, in a launch whose steps take turns.
inline constexpr std::int64_t counter_bytes = (most_split_blocks + 1) * sizeof(std::uint32_t);

/// Which elements make up a chunk: those that one thread handles together.
enum class LaneLayout : std::uint8_t {
  adjacent,  ///< Neighbours along the lane axis, counted from its start.
  peeled,    ///< Neighbours counted from the aligned address before each line's start.
  flat,      ///< Neighbours in row-major order, which may run on into the next line.
  spread,    ///< Elements a warp's width apart, so that single loads coalesce.
};

/// How the blocks that share a row come to one answer.
enum class Sharing : std::uint8_t {
  none,
  last_merges,  ///< Each leaves its state in memory, and the last to finish merges them.
  cluster,      ///< They run together, and write their states to one another's shared memory.
  decoupled_lookback,  ///< Each scans one batch, and looks back at the totals of those before it.
};

/// What goes through shared memory.
enum class Staging : std::uint8_t {
  none,
  rows,       ///< A block's rows, which lie end to end but are too short for vectors.
  whole,      ///< Small arrays that every row reads.
  crosswise,  ///< A tile of each array whose neighbours lie along the tile's other axis.
};

/// A block that spans two axes. In a column kernel, it is one batch of the block.
struct Tile {
  std::size_t cross_axis;
  int width;  ///< Threads along the lane axis.
};

/// Each load also asks the cache for the element that lies `distance` further along `axis`, which
/// a later block will want. Memory then stays busy while blocks wait for one another.
struct Prefetch {
  std::size_t axis;
  std::int64_t distance;
};

/// A block has `row_threads` threads along the reduced axes for each of `kept_threads` along the
/// kept ones. A batch is `items` chunks for each thread.
struct GpuSchedule {
  int lanes = 1;  ///< Elements in a chunk.
  LaneLayout layout = LaneLayout::adjacent;
  bool ragged = false;     ///< Some chunks are partial.
  int items = 1;           ///< Chunks that a thread has in flight.
  int row_threads = 1;     ///< A power of two.
  int kept_threads = 1;    ///< A power of two.
  bool hold_rows = false;  ///< One batch from each block covers a row, so it stays in registers.
  int sure_items = 0;  ///< Of a held row, the first items, which reach past its end in no thread.
  bool whole_batches = false;       ///< They check no range, and other code takes what is left.
  int unrolled = 1;                 ///< Whole batches that the loop along a row takes at a time.
  int turns = 1;                    ///< Rows that a thread takes in turn: staged ones, or a share.
  bool shares_reciprocals = false;  ///< Divisions by a row's own number are done together.
  std::int64_t kept_blocks = 1;
  std::int64_t splits = 1;  ///< Blocks that share each row.
  Sharing sharing = Sharing::none;
  Staging staging = Staging::none;
  std::optional<Tile> tile = {};
  /// The `kept_threads` then span a tile, and the `row_threads` share each batch.
  std::optional<Tiling> tiling = {};
  std::optional<Tally> tally = {};
  std::optional<Prefetch> prefetch = {};
  int resident_blocks = 0;  ///< How many the compiler must leave registers for; 0 leaves it free.
  bool backwards = false;   ///< The blocks start from the last row.
  bool wide_index = false;  ///< Index arithmetic needs 64 bits.

  int block_threads() const { return row_threads * kept_threads; }
  std::int64_t blocks() const { return kept_blocks * splits; }

  /// The distance between a chunk's lanes.
  int lane_gap() const;

  /// The elements that a tile spans along the lane axis, and along its other one.
  int tile_width() const { return tile.value().width * lanes; }
  int tile_height() const { return block_threads() / tile.value().width * items; }
};

/// The steps that threads take along an axis: chunks of the lane axis, and elements of the others.
std::int64_t steps_along(const Kernel& kernel, const GpuSchedule& schedule, std::size_t axis);

/// The product of those steps over the kept axes, and over the reduced ones.
std::int64_t kept_steps(const Kernel& kernel, const GpuSchedule& schedule);
std::int64_t row_steps(const Kernel& kernel, const GpuSchedule& schedule);

/// Whether a row is one line of chunks, so that only its first and last can be partial.
bool is_one_line(const Kernel& kernel);

/// The steps at the start of a row that never reach past its end.
std::int64_t sure_steps(const Kernel& kernel, const GpuSchedule& schedule);

/// The largest plain access whose neighbours lie along the lane axis, if there is one. Peeled
/// chunks are aligned for it.
std::optional<Ref> anchor(const Kernel& kernel);

/// Whether `access` moves a whole chunk with aligned vector instructions.
bool is_vector_access(const Kernel& kernel, const GpuSchedule& schedule, const Instruction& access);

/// How the lanes of a chunk share the blocks of bits behind a draw.
struct SharedDraw {
  int alignment;  ///< Of the first lane's position, up to the elements in a block.
  int blocks;
};

/// There is no answer unless the lanes draw neighbouring positions.
std::optional<SharedDraw> shared_draw(const Kernel& kernel, const GpuSchedule& schedule,
                                      const Instruction& draw);

/// The distance between the threads of a block that share a row.
int thread_stride(const Kernel& kernel, const GpuSchedule& schedule);

/// How many of a row's threads take neighbouring chunks in a kernel that scans. Such a team covers
/// a stretch of the row with its items.
int scan_team(const Kernel& kernel, const GpuSchedule& schedule);

/// The rows for which a thread keeps states: one for each lane of a column kernel, or of a patch.
int rows_per_thread(const Kernel& kernel, const GpuSchedule& schedule);

/// The dtype in which a reduction or scan keeps its total from one batch to the next.
DType running_dtype(const Kernel& kernel, const GpuSchedule& schedule, const Instruction& total);

/// Room for one row's states of all the reductions in a sweep, counted from 1.
std::int64_t row_state_bytes(const Kernel& kernel, const GpuSchedule& schedule, int sweep);

/// Room for a thread's states of all the reductions in any one sweep.
std::int64_t thread_state_bytes(const Kernel& kernel, const GpuSchedule& schedule);

/// The shared memory through which a block's warps merge and scan.
std::int64_t scratch_bytes(const Kernel& kernel, const GpuSchedule& schedule);

/// The store of a scatter, which is its last instruction.
inline const Instruction& store_of(const Kernel& scatter) { return scatter.code.end()[-1]; }

/// Room for a run's place, and its totals in twice the precision of its target.
inline std::int64_t run_bytes(const Kernel& scatter, const GpuSchedule& schedule) {
  return vector_bytes +
         schedule.lanes * itemsize(store_of(scatter).dtype == float64 ? complex128 : float64);
}

/// Where in its scratch memory a split kernel keeps what its blocks tell one another.
struct Workspace {
  std::map<Ref, std::int64_t> links = {};  ///< For each scan. These come first, and start as zero.
  std::int64_t states = 0;
  std::int64_t bytes = 0;
};
Workspace workspace_of(const Kernel& kernel, const GpuSchedule& schedule);

/// One line for `explain()`.
std::string describe(const Kernel& kernel, const GpuSchedule& schedule);

}  // namespace sinter::passes
