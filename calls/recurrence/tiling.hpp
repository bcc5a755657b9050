// How a GPU's blocks share out lines, and the source that says so to `line_tiles.cuh`.
#pragma once

#include <span>

#include "backend/cuda/codegen/call_kernel.hpp"
#include "calls/recurrence/call.hpp"

namespace sinter::calls {

/// A tile has part of each of `width` lines. A line has `parts` threads there, which is a power of
/// two, and a thread has `items` neighbouring elements.
struct Tiling {
  std::int64_t lines, length;
  std::int64_t width, parts, items;

  std::int64_t threads() const { return width * parts; }
  std::int64_t groups() const { return ceil_div(lines, width); }
  std::int64_t tiles() const { return ceil_div(length, parts * items); }  ///< Of one group.
};

/// The most that a block may have.
struct BlockSize {
  std::int64_t threads, items;
};

/// The tiling that reads about `run_bytes` together wherever lines are interleaved, and more if the
/// lines are short.
Tiling tiling_for(const Lines& lines, BlockSize most, std::int64_t run_bytes);

/// For `explain()`.
std::string describe(const Tiling& tiling);

/// One kernel of a recurrence.
class LinesKernel {
 public:
  LinesKernel(const Lines& lines, const passes::Step& step);

  /// The prelude's name for the type that the arithmetic is done in.
  std::string_view type() const { return cuda::type_name(graph::compute_dtype(lines_.dtype)); }

  /// Declares the arrays under these names. Without a tiling, threads take their own elements.
  void declare_arrays(std::span<const std::string_view> names, const Tiling* tiling = nullptr);

  /// Declares `tile`, of type `Tile`, for the block numbered `block`, with room for a tree whose
  /// summaries have so many bytes.
  void declare_tile(const Tiling& tiling, std::int64_t summary_bytes,
                    std::string_view block = "blockIdx.x");

  /// A pointer so many bytes into the workspace.
  std::string scratch(std::string_view type, std::string name, std::int64_t offset);

  /// The kernel, whose `own` files follow those that all recurrences have.
  cuda::Generated finish(std::string_view name, std::initializer_list<std::string_view> own,
                         std::int64_t blocks, std::int64_t threads);

  cuda::Signature signature;
  cuda::SourceWriter body;

 private:
  std::string stride(std::int64_t value);

  const Lines& lines_;
  passes::SlotId workspace_;
  std::vector<std::int64_t> strides_;  // Those that are parameters.
};

}  // namespace sinter::calls
