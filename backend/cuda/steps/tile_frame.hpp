#pragma once

#include <map>

#include "backend/cuda/source/signature.hpp"
#include "backend/cuda/source/source_writer.hpp"
#include "passes/ir/stencil.hpp"

namespace sinter::cuda {

/// Where a block's tile lies in the grid, and a thread's points in that, as expressions. A point is
/// at row `r` and lane `l` of its patch, and `lead` planes ahead of the block.
class TileFrame {
 public:
  using Windows = std::span<const passes::Window>;

  TileFrame(const passes::FusedSteps& fused, Signature& signature);

  const passes::Patches& patches() const { return patches_; }
  Grid grid() const;

  /// Declares the coordinates that the expressions use.
  void declare(SourceWriter& out);
  /// The head of the loop over planes, where there is a streamed axis.
  std::string planes(std::int64_t warm_up);

  /// From here on, the tile is taken to be clear of every edge, or not.
  void assume_clear(bool is_clear) { is_clear_ = is_clear; }

  /// A point's index in a window.
  std::string index(const passes::Window& window, std::int64_t lead);
  /// Whether a point is in all the windows; nothing if it is sure to be.
  std::string is_inside(Windows windows, std::int64_t lead);
  /// How far a point's element is from the start of a place.
  std::string address(Windows windows, std::int64_t lead);
  /// Whether this tile, and no other, stores a point.
  std::string is_kept(std::int64_t lead);
  /// Whether every point of the tile is in all the windows, and whether any may be.
  std::string is_covered(Windows windows, std::int64_t lead);
  std::string is_touched(Windows windows, std::int64_t lead);

 private:
  std::string number(std::int64_t value);
  std::string start(const passes::Window& window, std::int64_t lead);
  std::string within_tile(std::size_t axis) const;
  std::int64_t span(std::size_t axis) const;

  const passes::FusedSteps& fused_;
  const passes::Stencil& stencil_;
  passes::Patches patches_;
  Signature& signature_;
  std::map<std::int64_t, std::size_t> numbers_;
  bool is_clear_ = false;
};

/// The conditions that are not empty, joined by `&&`.
std::string all_of(const std::vector<std::string>& conditions);

}  // namespace sinter::cuda
