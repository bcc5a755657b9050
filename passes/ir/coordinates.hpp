// How the coordinates of an element lead to those of the elements that it is made from.
#pragma once

#include <span>
#include <vector>

#include "passes/ir/index.hpp"
#include "passes/ir/program.hpp"

namespace sinter::passes {

/// One index for each axis of a value.
using Coordinates = std::vector<Index>;

/// Variables 0, 1, … running over `extents`.
Coordinates variables(std::span<const std::int64_t> extents);

/// The row-major position of the element `at`.
Index flatten(const Coordinates& at, std::span<const std::int64_t> extents);

/// The element at a row-major position.
Coordinates unflatten(Index position, std::span<const std::int64_t> extents);

/// The element whose row-major position is `kept` over the axes outside `reduced_axes`, and
/// `reduced` over those inside.
Coordinates unflatten(const Index& kept, const Index& reduced, const Shape& shape,
                      graph::AxisSet reduced_axes);

/// Where in its buffer the element `at` lies.
Index address(const Coordinates& at, const graph::Layout& layout);

/// How a value lies in memory: an input as it was given, a write in place as its array did, else
/// row-major.
graph::Layout layout_of(const Value& value);

/// The element of an array of `shape` that broadcasts to the element `at`.
Coordinates broadcast_from(const Shape& shape, const Coordinates& at);

/// The element that a view picks for its own element `at`, with `indices` along the `indexed` axes.
Coordinates picked(const graph::View& view, const Coordinates& at,
                   std::span<const std::size_t> indexed = {}, std::span<const Index> indices = {});

/// The element of `operand` behind the element `at` of `user`, which is a view or a roll, or
/// broadcasts it.
Coordinates operand_coordinates(const Value& user, const Value& operand, const Coordinates& at);

/// The condition that `index` is in `[0, extent)`.
struct Bound {
  Index index;
  SymInt extent;
};

/// The element of a region that lies at `at`, which means nothing unless all the bounds hold.
struct InRegion {
  Coordinates at;
  std::vector<Bound> bounds;
};

/// Undoes a view whose own shape is `shape`. There is no answer if `at` is never in the region.
std::optional<InRegion> locate(const graph::View& region, const Shape& shape, const Coordinates& at,
                               const Lengths& lengths);

/// Where an update puts the element `at` of its part, whose shape is `shape`.
Coordinates written_at(const graph::Update& update, const Shape& shape, Coordinates at);

/// The element of its operand at `position` that the element `at` of a value is computed from, if
/// it needs one. The elements of a write in place are those of its part.
std::optional<Coordinates> needed_from(const Program& program, ValueId id, std::size_t position,
                                       const Coordinates& at);

}  // namespace sinter::passes
