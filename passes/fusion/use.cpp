#include "passes/fusion/use.hpp"

#include <algorithm>

#include "graph/view.hpp"
#include "passes/ir/budget.hpp"

namespace sinter::passes {
namespace {

bool leaves_some_out(const Value& value, const Value& operand, const Lengths& lengths) {
  const auto* view = value.as<graph::View>();
  if (!view) return false;
  return graph::element_count(value.shape, moving_axes(*view)) < operand.size() ||
         lengths.any_varies(value.shape);
}

}  // namespace

bool leaves_only_walls(const Program& program, const Value& value) {
  return is<graph::Update>(value.primitive) && !value.in_place &&
         budget::is_most_of(program[value.operands[1]], value);
}

const Shape& extents_of(const Program& program, ValueId root) {
  const Value& value = program[root];
  if (value.in_place) return program[value.operands[1]].shape;
  return sweeps(value) ? program[value.operands[0]].shape : value.shape;
}

std::optional<Shape> common_extents(const Program& program, const Shape& a, const Shape& b) {
  constexpr std::int64_t widest_stagger = 4;
  constexpr std::int64_t least_staggered = 8;
  if (a == b) return a;
  if (a.size() != b.size() || program.lengths.any_varies(a) || program.lengths.any_varies(b))
    return std::nullopt;
  Shape common;
  for (std::size_t axis = 0; axis < a.size(); ++axis) {
    const auto [least, most] = std::minmax({a[axis], b[axis]});
    if (least != most && (most - least > widest_stagger || least < least_staggered))
      return std::nullopt;
    common.push_back(most);
  }
  const std::int64_t smaller = std::min(graph::element_count(a), graph::element_count(b));
  return budget::is_most_of(smaller, graph::element_count(common)) ? std::optional(common)
                                                                   : std::nullopt;
}

Use own_use(const Program& program, ValueId root) {
  return {root, std::make_shared<const Coordinates>(variables(extents_of(program, root)))};
}

std::optional<Use> extended(const Program& program, Use use, ValueId id, std::size_t position) {
  const Value& value = program[id];
  const Value& operand = program[value.operands[position]];
  if (is<graph::Map>(value.primitive) && operand.shape == value.shape) return use;
  std::optional<Coordinates> at = needed_from(program, id, position, *use.at);
  if (!at) return std::nullopt;
  use.at = std::make_shared<const Coordinates>(std::move(*at));
  use.copies *= budget::operand_copies(program, value);
  const bool places = is<graph::Update>(value.primitive) && position == 1 && !value.in_place;
  const bool may_divide = places || is<graph::Roll>(value.primitive);
  if (is<graph::Reshape>(value.primitive) ||
      (may_divide && !std::ranges::all_of(*use.at, &Index::is_shallow)))
    ++use.reshapes;
  use.gathered |= is<graph::Gather>(value.primitive) && position == 0;
  use.partial |= use.gathered || leaves_some_out(value, operand, program.lengths);
  use.for_wall |=
      places ? value.is_wall
             : position == 0 && leaves_only_walls(program, value) && !sweeps(program[use.root]);
  return use;
}

}  // namespace sinter::passes
