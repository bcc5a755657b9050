#include "passes/ir/coordinates.hpp"

namespace sinter::passes {

Coordinates variables(std::span<const std::int64_t> extents) {
  Coordinates at;
  at.reserve(extents.size());
  for (const std::int64_t extent : extents) at.push_back(Index::variable(at.size(), extent));
  return at;
}

Index flatten(const Coordinates& at, std::span<const std::int64_t> extents) {
  Index position;
  for (std::size_t axis = 0; axis < extents.size(); ++axis) {
    position = std::move(position) * extents[axis] + at[axis];
  }
  return position;
}

Coordinates unflatten(Index position, std::span<const std::int64_t> extents) {
  Coordinates at(extents.size());
  std::size_t outermost = 0;
  while (outermost < extents.size() && extents[outermost] == 1) ++outermost;
  if (outermost == extents.size()) return at;
  for (std::size_t axis = extents.size() - 1; axis > outermost; --axis) {
    Index above = position / extents[axis];
    at[axis] = position + above * -extents[axis];
    position = std::move(above);
  }
  at[outermost] = std::move(position);
  return at;
}

Coordinates unflatten(const Index& kept, const Index& reduced, const Shape& shape,
                      graph::AxisSet reduced_axes) {
  Coordinates at = unflatten(kept, graph::reduced_shape(shape, reduced_axes, true));
  const Coordinates within = unflatten(reduced, graph::reduced_shape(shape, ~reduced_axes, true));
  for (std::size_t axis = 0; axis < at.size(); ++axis) at[axis] += within[axis];
  return at;
}

Index address(const Coordinates& at, const graph::Layout& layout) {
  Index result = layout.offset;
  for (std::size_t axis = 0; axis < at.size(); ++axis) result += at[axis] * layout.strides[axis];
  return result;
}

graph::Layout layout_of(const Value& value) {
  if (const auto* stored = value.as<graph::Stored>()) return stored->layout;
  if (value.layout) return *value.layout;
  return {0, graph::row_major_strides(value.shape)};
}

Coordinates broadcast_from(const Shape& shape, const Coordinates& at) {
  Coordinates source(shape.size());
  for (std::size_t axis = 0; axis < source.size(); ++axis) {
    if (shape[axis] != 1) source[axis] = at[at.size() - source.size() + axis];
  }
  return source;
}

Coordinates picked(const graph::View& view, const Coordinates& at,
                   std::span<const std::size_t> indexed, std::span<const Index> indices) {
  Coordinates source;
  source.reserve(view.picks.size());
  for (const auto& [start, step, axis] : view.picks) {
    source.push_back(step == 0 ? Index(start) : at[axis] * step + start);
  }
  for (std::size_t i = 0; i < indexed.size(); ++i) source[indexed[i]] = indices[i];
  return source;
}

Coordinates operand_coordinates(const Value& user, const Value& operand, const Coordinates& at) {
  if (is<graph::Reshape>(user.primitive)) return unflatten(flatten(at, user.shape), operand.shape);
  if (const auto* view = user.as<graph::View>()) return picked(*view, at);
  return broadcast_from(operand.shape, at);
}

InRegion locate(const graph::View& region, const Shape& shape, const Coordinates& at) {
  InRegion found{Coordinates(shape.size()), {}};
  const auto require = [&](Index index, std::int64_t extent) {
    const auto [low, high] = index.reach();
    if (high - low >= extent || index.constant() + low < 0 || index.constant() + high >= extent) {
      found.bounds.push_back({std::move(index), extent});
    }
  };
  graph::AxisSet known;
  for (std::size_t source = 0; source < at.size(); ++source) {
    const auto& [start, step, axis] = region.picks[source];
    const Index distance = at[source] + start * -1;
    if (step != 0 && !known[axis]) {
      known.set(axis);
      found.at[axis] = distance * (step > 0 ? 1 : -1) / std::abs(step);
      require(found.at[axis], shape[axis]);
    }
    // What is left over must be nothing: off a pinned axis, between steps, or off a diagonal.
    require(step == 0 ? distance : distance + found.at[axis] * -step, 1);
  }
  return found;
}

}  // namespace sinter::passes
