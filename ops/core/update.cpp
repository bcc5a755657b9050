#include "ops/core/update.hpp"

#include <algorithm>

#include <sinter/elementwise.hpp>
#include <sinter/manipulation.hpp>
#include <sinter/reduction.hpp>

#include "graph/view.hpp"
#include "ops/core/map.hpp"
#include "ops/core/sorted_sums.hpp"
#include "ops/core/write_rules.hpp"

namespace sinter::ops {
namespace {

constexpr std::int64_t few_writes = 64;

bool repeats_may_differ(const Selection& selection, const Array& values) {
  const Shape varying = varying_shape(selection);
  return selection.may_repeat &&
         element_count(broadcast(varying, values.shape())) < element_count(varying) * values.size();
}

Array scatter(const Array& base, const Selection& selection, const Array& values, Op op,
              const Array* only_where = nullptr) {
  std::vector<Array> operands{base, broadcast_to(values, selection.shape)};
  operands.insert(operands.end(), selection.indices.begin(), selection.indices.end());
  if (only_where) operands.push_back(*only_where);
  // Rounding makes order matter. Sums alone are allowed to vary, since they must be fast.
  const bool in_order = (op == Op::multiply || op == Op::divide) && is_inexact(base.dtype()) &&
                        repeats_may_differ(selection, values);
  const auto repeats = in_order ? Scatter::Repeats::in_order : Scatter::Repeats::any_order;
  return make_node(Scatter{selection.picks, op, repeats}, base.dtype(), base.shape(), operands);
}

// Each write's own number, and that of one write to the same element: the last if `op` is the
// maximum, and any if it is a copy. Every write marks its element, one mark stays, and only marked
// elements of the scratch array are ever touched.
std::pair<Array, Array> elect(const Array& base, Selection selection, Op op) {
  selection.shape = varying_shape(selection);
  Shape marked = base.shape();
  for (std::size_t axis = 0; axis < marked.size(); ++axis) {
    View::Pick& pick = selection.picks.view.picks[axis];
    const bool is_indexed = std::ranges::count(selection.picks.indexed, axis) != 0;
    if (is_indexed || (pick.step != 0 && selection.shape[pick.axis] > 1)) continue;
    pick = {};
    marked[axis] = 1;
  }
  // An atomic on anything narrower would read the unmarked elements beside it.
  const DType dtype = fits(element_count(selection.shape), uint32) ? uint32 : uint64;
  const Array number = make_leaf(Iota{}, int64, selection.shape, base.device()).astype(dtype);
  Array marks = make_leaf(Blank{}, dtype, marked, base.device());
  if (op != Op::copy)
    marks = scatter(marks, selection, constant(0, dtype, base.device()), Op::copy);
  return {number, read(scatter(marks, selection, number, op), selection)};
}

// Likewise the first write's number, by comparing every pair. That takes no scratch array.
Array first_alike(const Selection& selection) {
  const Shape varying = varying_shape(selection);
  Array alike = constant(true, bool_, selection.indices[0].device());
  for (const Array& indices : selection.indices) {
    const Array column = reshape(broadcast_to(indices, varying), {-1, 1});
    alike = alike && column == transpose(column);
  }
  return reshape(argmax(alike, 1), varying);
}

// In an array with an element for each write, the one that stands for all writes to its element.
Selection representatives(const Array& base, const Selection& selection) {
  const Array elected = element_count(varying_shape(selection)) <= few_writes
                            ? first_alike(selection)
                            : elect(base, selection, Op::copy).second.astype(int64);
  Selection chosen{selection.shape, {identity_view(selection.shape), {}}, {}, true};
  Shape extents;
  for (std::size_t axis = 0; axis < selection.shape.size(); ++axis) {
    if (elected.shape()[axis] == 1) continue;
    chosen.picks.view.picks[axis] = {};
    chosen.picks.indexed.push_back(axis);
    extents.push_back(selection.shape[axis]);
  }
  chosen.indices = unravel(elected, extents);
  return chosen;
}

// `targets` after the writes, which combine in more precision and are rounded once. The result is
// what `pick` makes of the wide array.
template <class Pick>
Array accumulated(const Array& targets, const Selection& selection, const Array& values, Op op,
                  Pick pick) {
  const DType dtype = targets.dtype();
  if (real_dtype(dtype) != float64) {
    const DType wide = is_inexact(dtype) ? result_type(dtype, float64) : int32;
    return pick(scatter(targets.astype(wide), selection, values.astype(wide), op)).astype(dtype);
  }
  // No dtype is wider, so each sum keeps its rounding errors beside it.
  const auto sums = [&](const Array& start, const Array& terms) {
    const Array pairs =
        pick(scatter(start.astype(complex128), selection,
                     (op == Op::add ? terms : -terms).astype(complex128), Op::add_pairs));
    return where(isfinite(real(pairs)) && imag(pairs) != 0, real(pairs) + imag(pairs), real(pairs));
  };
  const Array terms = values.astype(dtype);
  if (!is_complex(dtype)) return sums(targets, terms);
  return make_complex(sums(real(targets), real(terms)), sums(imag(targets), imag(terms)));
}

// Whether rounding after each write would cost `base` more than it costs a sum or product.
bool loses_by_repeats(const Array& base, const Selection& selection, Op op) {
  const bool scales = op == Op::multiply || op == Op::divide;
  return selection.may_repeat && element_count(varying_shape(selection)) > 1 &&
         is_inexact(base.dtype()) &&
         (op == Op::add || op == Op::subtract || (scales && is_half(base.dtype())));
}

// A GPU adds to a narrow integer by swapping its whole word until that succeeds, which takes time
// in the square of the writes that meet there.
bool queues_by_repeats(const Array& base, const Selection& selection, Op op) {
  return selection.may_repeat && element_count(varying_shape(selection)) > few_writes &&
         category(base.dtype()) == Category::integer && itemsize(base.dtype()) < 4 &&
         (op == Op::add || op == Op::subtract) && !base.device().is_cpu();
}

// The wide array is the smaller of the whole base and the writes, so the cost follows the writes.
Array write_widely(const Array& base, const Selection& selection, const Array& values, Op op) {
  if (std::optional sums = add_in_runs(base, selection, values, op)) return *sums;
  // A pass over a small array costs less than another launch.
  if (base.size() <= std::max(element_count(selection.shape), most_private_totals(base.dtype())))
    return accumulated(base, selection, values, op, std::identity());
  const Selection chosen = representatives(base, selection);
  const auto own_total = [&](const Array& totals) { return read(totals, chosen); };
  return scatter(base, selection, accumulated(read(base, selection), chosen, values, op, own_total),
                 Op::copy);
}

}  // namespace

Array add_each(const Array& base, const Selection& selection, const Array& values) {
  if (element_count(selection.shape) == 0) return base;
  return is_write_watched(base, selection, values) ? write(base, selection, values, Op::add)
                                                   : scatter(base, selection, values, Op::add);
}

Array is_last_write(const Array& base, const Selection& selection) {
  const auto [number, last] = elect(base, selection, Op::maximum);
  return last == number;
}

Array write(const Array& base, const Selection& selection, const Array& values, Op op) {
  if (element_count(selection.shape) == 0) return base;
  if (!selection.indices.empty() && is_write_watched(base, selection, values))
    return watched_write(base, selection, values, op);
  if (loses_by_repeats(base, selection, op) || queues_by_repeats(base, selection, op))
    return write_widely(base, selection, values, op);
  if (!selection.indices.empty()) {
    if (op != Op::copy || !repeats_may_differ(selection, values))
      return scatter(base, selection, values, op);
    const Array is_last = is_last_write(base, selection);
    return scatter(base, selection, values, op, &is_last);
  }
  const Array region =
      op == Op::copy ? values : map(ApiScope::name(), op, read(base, selection), values);
  const Array stretched = broadcast_to(region.astype(base.dtype()), selection.shape);
  if (selection.shape == base.shape() && selection.picks.view == identity_view(base.shape())) {
    require_same_device(base, stretched);
    return make_node(Map{Op::copy}, base.dtype(), base.shape(), {stretched});
  }
  return make_node(Update{selection.picks.view}, base.dtype(), base.shape(), {base, stretched});
}

}  // namespace sinter::ops
