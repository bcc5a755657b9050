#pragma once

#include <map>
#include <set>

#include "backend/cuda/source/signature.hpp"
#include "backend/cuda/source/source_writer.hpp"
#include "passes/ir/stencil.hpp"

namespace sinter::cuda {

/// Where a block's tile lies in the grid, and a thread's points in that, as expressions. A point is
/// at row `r` and lane `l` of its patch, and `lead` planes ahead of the block.
class TileFrame {
 public:
  using Windows = std::span<const passes::AxisWindow>;

  TileFrame(const passes::FusedSteps& fused, Signature& signature);

  const passes::Patches& patches() const { return patches_; }
  Grid grid() const;

  /// Declares the coordinates that the expressions use.
  void declare(SourceWriter& out);
  /// The head of the loop over planes, where there is a streamed axis.
  std::string planes(std::int64_t warm_up);

  /// From here on, the tile is taken to be clear of every edge, or not.
  void assume_clear(bool is_clear) { is_clear_ = is_clear; }

  /// Whether the masks that are asked for from here on are used inside the loop.
  void note_in_loop(bool is_in_loop) { is_in_loop_ = is_in_loop; }
  /// Declares the masks that have been asked for, and `begin_turn()`, which the loop must call.
  void declare_masks(SourceWriter& out) const;

  /// A point's index in a window.
  std::string index(const passes::AxisWindow& window, std::int64_t lead);
  /// A point's element of the place that starts at `array`.
  std::string element(const std::string& array, Windows windows, std::int64_t lead);

  /// A *mask* has a bit for each point of the patch, and is empty if all are sure to be set. These
  /// are of the points that are in all the windows, and of those that this tile stores.
  std::string inside(Windows windows, std::int64_t lead);
  std::string kept(std::int64_t lead);
  /// Whether a point is in a mask; nothing if it is sure to be.
  std::string has(const std::string& mask) const;

  /// Whether every point of the tile is in all the windows, and whether any may be.
  std::string is_covered(Windows windows, std::int64_t lead);
  std::string is_touched(Windows windows, std::int64_t lead);

 private:
  std::string number(std::int64_t value);
  std::string start(const passes::AxisWindow& window, std::int64_t lead);
  bool is_in_patch(std::size_t axis) const;
  std::string within_tile(std::size_t axis) const;
  std::string mask(const std::vector<std::pair<std::size_t, std::string>>& conditions);
  std::int64_t span(std::size_t axis) const;

  const passes::FusedSteps& fused_;
  const passes::Stencil& stencil_;
  passes::Patches patches_;
  Signature& signature_;
  std::map<std::int64_t, std::size_t> numbers_;
  std::vector<std::string> masks_;  // What each is made by.
  std::set<std::size_t> masks_in_loop_;
  bool is_clear_ = false;
  bool is_in_loop_ = false;
};

/// The conditions that are not empty, joined by `&&`; or likewise for masks.
std::string all_of(const std::vector<std::string>& conditions, std::string_view joint = " && ");

}  // namespace sinter::cuda
