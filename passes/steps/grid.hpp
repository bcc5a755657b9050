// How the arrays of a loop's state lie on one grid.
#pragma once

#include "passes/ir/stencil.hpp"

namespace sinter::passes {

/// Where an element lies along one axis of its array, for the point at hand: at `offset`, plus
/// the point's coordinate along `axis` if there is one; or else wherever `index` says.
struct Spot {
  std::optional<std::size_t> axis = {};
  std::int64_t offset = 0;
  std::optional<TermId> index = {};

  bool is_constant() const { return !axis && !index; }
  friend auto operator<=>(const Spot&, const Spot&) = default;
};

using Spots = std::vector<Spot>;

/// A state's short axes are *stacks*, with a field for each place along them. The axis along which
/// each step scatters into a state holds its lines. The rest are the grid's, in order.
class Grid {
 public:
  /// Throws `NotAStencil` unless all the states have one grid, or none.
  Grid(const Program& body, std::int64_t longest_stack);

  const GridVector& extents() const { return extents_; }
  bool is_stack(std::int64_t extent) const { return extent <= longest_stack_; }
  /// The offset that puts an array's axis in the middle of the grid's.
  std::int64_t centred(std::size_t axis, std::int64_t extent) const {
    return (extent - extents_[axis]) / 2;
  }

  std::optional<std::size_t> line_axis(std::size_t state) const { return line_axes_[state]; }
  /// The elements of a state that a point has, one for each place in the stacks. Lines are at 0.
  std::vector<Spots> elements(std::size_t state) const;

 private:
  const Program& body_;
  std::int64_t longest_stack_;
  GridVector extents_;
  std::vector<std::optional<std::size_t>> line_axes_;
};

/// Whether an axis of an array is nearly as long as one of the grid's, as in a staggered grid.
bool is_about(std::int64_t extent, std::int64_t of_grid);

}  // namespace sinter::passes
