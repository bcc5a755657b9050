// How the spots of an element lead to those of the elements that it is made from. Each function
// throws `NotAStencil` where neighbouring points would not get neighbouring elements.
#pragma once

#include "passes/steps/grid.hpp"

namespace sinter::passes {

/// For each axis of the grid, the coordinate of all the points that need a value, if they share it.
using Pins = std::vector<std::optional<std::int64_t>>;

Spots broadcast_from(const Shape& shape, const Spots& at);
Spots picked(const graph::View& view, const Spots& at);
Spots reshaped(const Shape& from, const Shape& to, const Spots& at);

/// The element of a region that lies at some spots, for the points that are in all the windows.
struct InWindows {
  Spots at;
  std::vector<AxisWindow> windows;
  Pins pins;
  double share = 1;  ///< Of the array's points.
};

/// Undoes a view of an array of shape `whole`, but for the axis that is `indexed`. There is no
/// answer if `at` is never in the region.
std::optional<InWindows> locate(const graph::View& region, const Shape& whole, const Shape& part,
                                const Spots& at, Pins pins,
                                std::optional<std::size_t> indexed = {});

/// A wall is made from a fixed row nearby. Along a pinned axis, that row is a neighbour like any
/// other, so this restates it as one. It drops the pins of the axes that `at` then has.
void follow_pins(const Grid& grid, const Shape& shape, Spots& at, Pins& pins);

}  // namespace sinter::passes
