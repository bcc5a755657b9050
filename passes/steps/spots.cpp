#include "passes/steps/spots.hpp"

#include <algorithm>

#include "passes/steps/term_builder.hpp"

namespace sinter::passes {
namespace {

[[noreturn]] void refuse_stride() { throw NotAStencil{"a slice has a step, or is flipped"}; }

}  // namespace

Spots broadcast_from(const Shape& shape, const Spots& at) {
  Spots own(at.end() - std::ssize(shape), at.end());
  for (std::size_t axis = 0; axis < shape.size(); ++axis) {
    if (shape[axis] == 1) own[axis] = {};
  }
  return own;
}

Spots picked(const graph::View& view, const Spots& at) {
  Spots beneath;
  beneath.reserve(view.picks.size());
  for (const auto& [start, step, axis] : view.picks) {
    Spot spot = step == 0 ? Spot() : at[axis];
    if (!spot.is_constant() && step != 1) refuse_stride();
    spot.offset = start.planned() + step * spot.offset;
    beneath.push_back(spot);
  }
  return beneath;
}

Spots reshaped(const Shape& from, const Shape& to, const Spots& at) {
  Spots beneath(from.size());
  if (std::ranges::all_of(at, &Spot::is_constant)) {
    std::int64_t position = 0;
    for (std::size_t axis = 0; axis < to.size(); ++axis)
      position = position * to[axis] + at[axis].offset;
    for (std::size_t axis = from.size(); axis-- > 0; position /= from[axis])
      beneath[axis].offset = position % from[axis];
    return beneath;
  }
  for (std::size_t axis = 0, own = 0; axis < from.size(); ++axis) {
    if (from[axis] == 1) continue;
    while (to[own] == 1) ++own;
    if (to[own] != from[axis]) throw NotAStencil{"a reshape splits or joins axes"};
    beneath[axis] = at[own++];
  }
  return beneath;
}

std::optional<InWindows> locate(const graph::View& region, const Shape& whole, const Shape& part,
                                const Spots& at, Pins pins, std::optional<std::size_t> indexed) {
  InWindows found{Spots(part.size()), {}, std::move(pins)};
  graph::AxisSet taken;
  for (std::size_t axis = 0; axis < at.size(); ++axis) {
    if (axis == indexed) continue;
    const auto& [start, step, along] = region.picks[axis];
    const std::int64_t count = step == 0 ? 1 : part[along];
    Spot spot = at[axis];
    spot.offset -= start.planned();
    if (spot.is_constant()) {
      const std::int64_t stride = step == 0 ? 1 : step;
      if (spot.offset % stride != 0) return std::nullopt;
      spot.offset /= stride;
      if (spot.offset < 0 || spot.offset >= count) return std::nullopt;
    } else if (step != 0 && step != 1) {
      refuse_stride();
    } else if (count < whole[axis]) {
      if (!spot.axis) throw NotAStencil{"a subscript that is an array reads part of a write"};
      found.windows.push_back({*spot.axis, spot.offset, count});
      found.share *= static_cast<double>(count) / static_cast<double>(whole[axis]);
      if (count == 1) found.pins[*spot.axis] = -spot.offset;
    }
    if (count == 1) continue;
    if (taken[along]) throw NotAStencil{"a write goes along a diagonal"};
    taken.set(along);
    found.at[along] = spot;
  }
  return found;
}

void follow_pins(const Grid& grid, const Shape& shape, Spots& at, Pins& pins) {
  for (const Spot& spot : at) {
    if (spot.axis) pins[*spot.axis].reset();
  }
  std::size_t next = 0;  // The grid's axes come in order.
  for (std::size_t axis = 0; axis < at.size(); ++axis) {
    Spot& spot = at[axis];
    if (spot.is_constant() && !grid.is_stack(shape[axis]) && next < pins.size()) {
      if (const std::optional pin = std::exchange(pins[next], std::nullopt))
        spot = {next, spot.offset - *pin};
    }
    if (spot.axis) next = *spot.axis + 1;
  }
}

}  // namespace sinter::passes
