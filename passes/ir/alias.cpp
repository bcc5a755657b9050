#include "passes/ir/alias.hpp"

#include <limits>
#include <stdexcept>

#include "passes/ir/coordinates.hpp"

namespace sinter::passes {
namespace {

std::optional<graph::Layout> as_layout(const Index& address, std::size_t ndim) {
  graph::Layout layout{address.constant(), graph::filled(ndim, 0)};
  for (const Index::Term& term : address.terms()) {
    if (term.quotient) return std::nullopt;
    layout.strides[term.variable] = term.coefficient;
  }
  return layout;
}

// One stride that steps through all the leading axes.
std::optional<std::int64_t> batch_stride(const graph::Layout& layout, const Shape& shape) {
  std::int64_t stride = 0;
  std::int64_t count = 1;
  for (std::size_t axis = shape.size() - 2; axis-- > 0;) {
    if (shape[axis] == 1) continue;
    if (count == 1) stride = layout.strides[axis];
    if (stride < 0 || layout.strides[axis] != stride * count) return std::nullopt;
    count *= shape[axis];
  }
  return stride;
}

}  // namespace

ValueId beneath_views(const Program& program, ValueId id) {
  while (graph::is_view(program[id].primitive)) id = program[id].operands[0];
  return id;
}

std::optional<Alias> try_alias(const Program& program, ValueId id) {
  std::vector<ValueId> views;
  for (; graph::is_view(program[id].primitive); id = program[id].operands[0]) views.push_back(id);

  Alias found{id, layout_of(program[id])};
  for (const ValueId view_id : views | std::views::reverse) {
    const Value& view = program[view_id];
    const Coordinates beneath =
        operand_coordinates(view, program[view.operands[0]], variables(view.shape));
    const auto layout = as_layout(address(beneath, found.layout), view.shape.size());
    if (!layout) return std::nullopt;
    found.layout = *layout;
  }
  return found;
}

Alias alias(const Program& program, ValueId id) {
  if (const auto found = try_alias(program, id)) return *found;
  throw std::logic_error("sinter: a value that must be in memory has no strides");
}

std::optional<Matrices> as_matrices(const Alias& where, const Shape& shape) {
  const auto stride = batch_stride(where.layout, shape);
  if (!stride) return std::nullopt;
  for (const bool transposed : {false, true}) {
    const std::size_t along = shape.size() - (transposed ? 2 : 1);
    const std::size_t across = shape.size() - (transposed ? 1 : 2);
    const std::int64_t leading = shape[across] == 1 ? shape[along] : where.layout.strides[across];
    const bool dense_rows = shape[along] == 1 || where.layout.strides[along] == 1;
    const bool addressable =
        leading == shape[along] ||
        (leading > shape[along] && leading <= std::numeric_limits<std::int32_t>::max());
    if (dense_rows && addressable) {
      return Matrices{where.base, where.layout.offset, transposed, leading, *stride};
    }
  }
  return std::nullopt;
}

}  // namespace sinter::passes
