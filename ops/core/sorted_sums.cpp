#include "ops/core/sorted_sums.hpp"

#include <algorithm>
#include <ranges>

#include <sinter/elementwise.hpp>
#include <sinter/manipulation.hpp>

#include "ops/core/argsort_by_bits.hpp"
#include "ops/core/lookup.hpp"
#include "passes/ir/tally.hpp"

namespace sinter::ops {
namespace {

// For shorter rows, the sort alone takes longer than atomic sums.
constexpr std::int64_t shortest_row = 16;

// How many of the selection's first axes the indices alone span, if they span no other.
std::optional<std::size_t> axes_of_labels(const Selection& selection) {
  const Shape varying = varying_shape(selection);
  std::size_t count = varying.size();
  while (varying[count - 1] == 1) --count;
  const auto moves_there = [&](const View::Pick& pick) {
    return pick.step != 0 && pick.axis < count;
  };
  if (!std::equal(varying.begin(), varying.begin() + count, selection.shape.begin()) ||
      std::ranges::any_of(selection.picks.view.picks, moves_there))
    return std::nullopt;
  return count;
}

// The rows in the order of their targets' numbers, which are as narrow as may be.
Array order_by_target(const Shape& base, const Selection& selection) {
  Array labels = selection.indices[0];
  std::int64_t targets = base[selection.picks.indexed[0]];
  for (std::size_t next = 1; next < selection.indices.size(); ++next) {
    const std::int64_t extent = base[selection.picks.indexed[next]];
    labels = labels * extent + selection.indices[next];
    targets *= extent;
  }
  const DType dtype = fits(targets - 1, uint16)   ? uint16
                      : fits(targets - 1, uint32) ? uint32
                                                  : uint64;
  return argsort_by_bits(flatten(labels.astype(dtype)), 8 * static_cast<int>(itemsize(dtype)));
}

}  // namespace

std::int64_t most_private_totals(DType dtype) {
  return passes::most_private_bytes /
         itemsize(dtype == float64 || is_complex(dtype) ? complex128 : float64);
}

std::optional<Array> add_in_runs(const Array& base, const Selection& selection, const Array& values,
                                 Op op) {
  const Shape varying = varying_shape(selection);
  const std::int64_t rows = element_count(varying);
  if (base.device().is_cpu() || category(base.dtype()) != Category::floating ||
      (op != Op::add && op != Op::subtract) ||
      element_count(selection.shape) / rows < shortest_row ||
      std::min(base.size(), element_count(selection.shape)) <= most_private_totals(base.dtype()))
    return std::nullopt;
  const std::optional<std::size_t> leading = axes_of_labels(selection);
  if (!leading) return std::nullopt;

  Shape shape{rows};
  for (const std::int64_t extent : selection.shape | std::views::drop(*leading))
    shape.push_back(extent);
  Shape column = filled(shape.size(), 1);
  column[0] = rows;
  const Array order = reshape(order_by_target(base.shape(), selection), column);
  Picks by_row{identity_view(shape), {0}};
  by_row.view.picks[0] = {};
  const Array terms = reshape(broadcast_to(values.astype(float64), selection.shape), shape);
  std::vector operands{base, read(terms, {shape, by_row, {order}})};
  for (const Array& indices : selection.indices)
    operands.push_back(look_up(flatten(broadcast_to(indices, varying)), order));
  Picks picks = selection.picks;
  for (View::Pick& pick : picks.view.picks) pick.axis -= pick.step != 0 ? *leading - 1 : 0;
  return make_node(Scatter{std::move(picks), op, Scatter::Repeats::in_runs}, base.dtype(),
                   base.shape(), operands);
}

}  // namespace sinter::ops
