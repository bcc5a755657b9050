#include "transforms/derivatives/primitive_rules.hpp"

#include <sinter/creation.hpp>
#include <sinter/indexing.hpp>
#include <sinter/joining.hpp>
#include <sinter/reduction.hpp>
#include <sinter/scan.hpp>

#include "graph/view.hpp"
#include "ops/core/rows.hpp"
#include "ops/core/rules.hpp"
#include "ops/core/update.hpp"

namespace sinter::transforms {
namespace {

using namespace graph;
using ops::chain;
using ops::scanned_back;
using ops::shifted;

Shape listed(AxisSet axes) {
  Shape list;
  for (std::size_t axis = 0; axis < axes.size(); ++axis) {
    if (axes[axis]) list.push_back(static_cast<std::int64_t>(axis));
  }
  return list;
}

// Adds `g` to the part that was read. A small part goes in place, so that a loop over the rows of
// an array costs no more backward than forward. A large one is padded, which fuses as a stencil
// does.
Array added_back(const Array& operand, const ops::Selection& selection, const Array& g,
                 std::optional<Array>& so_far) {
  const bool is_large_view = selection.indices.empty() && 4 * g.size() > operand.size();
  if (so_far && !is_large_view)
    return ops::write(*std::exchange(so_far, {}), selection, g, Op::add);
  return ops::write(zeros_like(operand), selection, g, selection.may_repeat ? Op::add : Op::copy);
}

Array view_cotangent(const View& view, const Array& operand, Array g,
                     std::optional<Array>& so_far) {
  AxisSet repeating = ~moving_axes(view);
  for (std::size_t axis = 0; axis < repeating.size(); ++axis)
    repeating[axis] = repeating[axis] && axis < g.shape().size() && g.shape()[axis] > 1;
  if (repeating.any()) g = sum(g, listed(repeating), {.keepdims = true});
  if (g.size() < operand.size()) return added_back(operand, {g.shape(), {view, {}}}, g, so_far);
  // It only transposes and flips.
  View inverse{View::List(g.shape().size())};
  for (std::size_t axis = 0; axis < view.picks.size(); ++axis) {
    const View::Pick& pick = view.picks[axis];
    if (pick.step != 0) inverse.picks[pick.axis] = {pick.start, pick.step, axis};
  }
  return make_view(g, std::move(inverse), operand.shape());
}

// The product of all but each element. No division finds it, since the element may be 0.
Array products_of_others(const Array& x, AxisSet axes) {
  const Array rows = ops::as_rows(x, axes);
  const Array others = chain(shifted(cumprod(rows, 1), 1, 1, 1),
                             shifted(flip(cumprod(flip(rows, 1), 1), 1), 1, -1, 1));
  const Shape own = listed(axes);
  Shape shape = reduced_shape(x.shape(), axes, false), last;
  for (const std::int64_t axis : own) {
    last.push_back(std::ssize(shape));
    shape.push_back(x.shape(axis));
  }
  return moveaxis(reshape(others, shape), last, own);
}

Array reduction_cotangent(const Reduce& reduce, const Adjoint& at) {
  const Array x = ops::in_compute_dtype(at.operands[0]);
  const Shape kept = reduced_shape(x.shape(), reduce.axes, true);
  Array g = reshape(ops::in_compute_dtype(at.cotangent()), kept);
  switch (reduce.combiner) {
    case Combiner::sum: return g;
    case Combiner::mean: return g / element_count(x.shape(), reduce.axes);
    case Combiner::prod: return chain(g, conj(products_of_others(x, reduce.axes)));
    case Combiner::min:
    case Combiner::max: {
      const Array ties = x == make_node(reduce, x.dtype(), kept, {x}) || isnan(x);
      return where(
          ties,
          g / sum(ties.astype(real_dtype(x.dtype())), listed(reduce.axes), {.keepdims = true}), 0);
    }
    default: refuse_derivative("it is only ever part of a function that has its own rule");
  }
}

Array scan_cotangent(const Scan& scan, const Adjoint& at) {
  const auto axis = static_cast<std::int64_t>(scan.axis);
  const Array &x = at.operands[0], &y = at.results[0], g = at.cotangent();
  if (scan.combiner == Combiner::sum) return flip(cumsum(flip(g, axis), axis), axis);
  if (scan.combiner == Combiner::prod)
    return chain(scanned_back(conj(x), g, axis), conj(shifted(y, axis, 1, 1)));
  // While the extreme stays the same, those that have equalled it so far share each cotangent.
  const Array extreme = make_node(scan, x.dtype(), x.shape(), {x}), ties = x == extreme;
  const Array stays = (extreme == shifted(extreme, axis, 1, ops::not_a_number)).astype(y.dtype());
  return where(
      ties,
      scanned_back(stays, g / maximum(linear_scan(stays, ties.astype(y.dtype()), axis), 1), axis),
      0);
}

}  // namespace

Cotangents primitive_cotangents(const Primitive& primitive, const Adjoint& at,
                                std::optional<Array>& so_far) {
  const Array &operand = at.operands[0], g = at.cotangent();
  if (is<Reshape>(primitive)) return {reshape(g, operand.shape())};
  if (const auto* view = std::get_if<View>(&primitive))
    return {view_cotangent(*view, operand, g, so_far)};
  if (const auto* reduce = std::get_if<Reduce>(&primitive))
    return {reduction_cotangent(*reduce, at)};
  if (const auto* scan = std::get_if<Scan>(&primitive)) return {scan_cotangent(*scan, at)};
  if (const auto* roll = std::get_if<Roll>(&primitive)) {
    Roll back;
    for (std::size_t axis = 0; const std::int64_t extent : g.shape())
      back.shifts.emplace_back((extent - roll->shifts[axis++].planned()) % extent);
    return {make_node(std::move(back), g.dtype(), g.shape(), {g})};
  }
  if (const auto* gather = std::get_if<Gather>(&primitive)) {
    ops::Selection selection{
        g.shape(), gather->picks, {at.operands.begin() + 1, at.operands.end()}};
    // It may repeat unless it has one index, and moves along each of its other axes.
    selection.may_repeat = element_count(g.shape(), ~moving_axes(gather->picks.view)) > 1 ||
                           element_count(varying_shape(selection)) > 1;
    return {added_back(operand, selection, g, so_far)};
  }
  if (const auto* update = std::get_if<Update>(&primitive)) {
    const ops::Selection region{at.operands[1].shape(), {update->region, {}}};
    return {ops::write(g, region, ops::constant(0, g.dtype(), g.device())), ops::read(g, region)};
  }
  refuse_derivative("it is only ever part of a function that has its own rule");
}

}  // namespace sinter::transforms
