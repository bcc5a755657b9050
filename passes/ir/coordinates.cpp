#include "passes/ir/coordinates.hpp"

namespace sinter::passes {
namespace {

Coordinates rolled(Coordinates at, const graph::Roll& roll, const Shape& shape, int direction) {
  for (std::size_t axis = 0; axis < roll.shifts.size(); ++axis) {
    if (roll.shifts[axis] != 0)
      at[axis] = at[axis].rolled(roll.shifts[axis] * direction, shape[axis]);
  }
  return at;
}

}  // namespace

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
  const auto* roll = user.as<graph::Roll>();
  return roll ? rolled(at, *roll, user.shape, -1) : broadcast_from(operand.shape, at);
}

std::optional<InRegion> locate(const graph::View& region, const Shape& shape, const Coordinates& at,
                               const Lengths& lengths) {
  InRegion found{Coordinates(shape.size()), {}};
  bool is_outside = false;
  const auto require = [&](Index index, SymInt extent) {
    const std::optional<bool> holds = index.is_within(extent);
    if (!holds) found.bounds.push_back({std::move(index), extent});
    is_outside |= holds == false;
  };
  graph::AxisSet known;
  for (std::size_t source = 0; source < at.size(); ++source) {
    const auto& [start, step, axis] = region.picks[source];
    const Index distance = at[source] + start * -1;
    if (step != 0 && !known[axis]) {
      known.set(axis);
      found.at[axis] = distance * (step > 0 ? 1 : -1) / std::abs(step);
      require(found.at[axis], lengths.of(shape[axis]));
    }
    // What is left over must be nothing: off a pinned axis, between steps, or off a diagonal.
    require(step == 0 ? distance : distance + found.at[axis] * -step, 1);
  }
  if (is_outside) return std::nullopt;
  return found;
}

Coordinates written_at(const graph::Update& update, const Shape& shape, Coordinates at) {
  return picked(update.region, rolled(std::move(at), update.roll, shape, 1));
}

std::optional<Coordinates> needed_from(const Program& program, ValueId id, std::size_t position,
                                       const Coordinates& at) {
  const Value& user = program[id];
  const Value& operand = program[user.operands[position]];
  if (user.in_place && position == 0) return std::nullopt;
  if (const auto* update = user.as<graph::Update>(); update && !user.in_place) {
    std::optional<InRegion> place =
        locate(update->region, program[user.operands[1]].shape, at, program.lengths);
    if (position == 1) return place ? std::optional(std::move(place->at)) : std::nullopt;
    return place && place->bounds.empty() ? std::nullopt : std::optional(at);
  }
  const std::size_t own_variables = first_runtime_variable + number(id) * max_ndim;
  if (const auto* unrolled = user.as<graph::UnrolledReduce>(); unrolled && unrolled->axes.any()) {
    return unflatten(flatten(at, user.shape),
                     Index::variable(own_variables, operand.size() / user.size()), operand.shape,
                     unrolled->axes);
  }
  if (const auto* gather = user.as<graph::Gather>(); gather && position == 0) {
    const auto& [view, indexed] = gather->picks;
    Coordinates unknown;
    for (const std::size_t axis : indexed)
      unknown.push_back(Index::variable(own_variables + axis, operand.shape[axis]));
    return picked(view, at, indexed, unknown);
  }
  return operand_coordinates(user, operand, at);
}

}  // namespace sinter::passes
