#pragma once

#include "backend/cuda/source/section_writer.hpp"
#include "passes/schedule/contraction.hpp"

namespace sinter::cuda {

/// Writes how a contraction's operands get from memory to the threads that pair them off. A batch
/// is loaded into registers while the one before is in use, and then staged in the half of `pool`
/// that is not. In scope must be the tile's `origin<axis>` for its two sides, the other kept
/// coordinates, and the number of the `half` in use.
class TileOperands {
 public:
  TileOperands(KernelText& text, const passes::Contraction& contraction, SectionWriter& code);

  /// Declares the registers that hold a batch on its way.
  void declare();

  /// Loads the batch that starts at `next`, and stages what is computed from it.
  void load();
  void stage();

  /// Reads a patch's operands for `steps` steps from `k` on. They are then those of row `i`, column
  /// `l` and step `j`.
  void read(int steps);

 private:
  int runs_of(std::size_t side) const;
  int runs_per_thread(std::size_t side) const;
  void find_run(std::size_t side);
  void find_element(std::size_t side, std::string_view lane);
  void load_side(std::size_t side);
  void stage_side(std::size_t side);
  std::string line_of(passes::Ref staged, std::size_t side, std::string_view half,
                      std::string_view step) const;

  KernelText& text_;
  SourceWriter& out_;
  const passes::Contraction& contraction_;
  const passes::Tiling& tiling_;
  SectionWriter& code_;
  std::size_t sides_;                            // That are staged.
  std::map<passes::Ref, std::int64_t> offsets_;  // Into a half of the pool.
  std::int64_t half_bytes_ = 0;
};

/// What the source calls a tile's `TileSide`s.
inline constexpr std::array<std::string_view, 2> side_names{"down", "across"};

}  // namespace sinter::cuda
