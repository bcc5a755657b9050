#pragma once

#include <memory>

#include "passes/ir/coordinates.hpp"

namespace sinter::passes {

/// One evaluation of a value on behalf of a root.
struct Use {
  ValueId root;
  /// The element, for each point of the root's domain. Most ops hand on their user's.
  std::shared_ptr<const Coordinates> at;
  int reshapes = 0;
  int copies = 1;         ///< Made by unrolling on the way.
  bool partial = false;   ///< It may leave some elements out.
  bool gathered = false;  ///< Index arrays pick the elements.
  bool for_wall = false;  ///< Only the few points of a wall make it.

  /// Whether one evaluation serves both.
  bool is_same(const Use& other) const {
    return root == other.root && copies == other.copies && (at == other.at || *at == *other.at);
  }
};

/// Whether a value is an update that leaves nothing of its first operand but the walls.
bool leaves_only_walls(const Program& program, const Value& value);

/// The extents that the kernel of a root runs over.
const Shape& extents_of(const Program& program, ValueId root);

/// The extents that cover both `a` and `b`, if those differ only as the grids of a staggered scheme
/// do, so that one kernel can run over both.
std::optional<Shape> common_extents(const Program& program, const Shape& a, const Shape& b);

/// The use that a root makes of itself.
Use own_use(const Program& program, ValueId root);

/// The use that `id` makes of its operand at `position` in serving `use`, if it makes one.
std::optional<Use> extended(const Program& program, Use use, ValueId id, std::size_t position);

/// Whether a value is computed by sweeps along rows.
inline bool sweeps(const Value& value) {
  return is<graph::Reduce, graph::PartialReduce, graph::Scan>(value.primitive);
}

}  // namespace sinter::passes
