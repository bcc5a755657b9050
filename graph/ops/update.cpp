#include "graph/ops/update.hpp"

#include <algorithm>

#include <sinter/manipulation.hpp>

#include "graph/ops/map.hpp"
#include "graph/ops/view.hpp"

namespace sinter::graph {
namespace {

// The selection's extents along the axes where its indices vary, and 1 along the rest.
Shape varying_shape(const Selection& selection) {
  Shape shape = filled(selection.shape.size(), 1);
  for (const Array& indices : selection.indices) shape = broadcast(shape, indices.shape());
  return shape;
}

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
  return make_node(Scatter{selection.picks, op, in_order}, base.dtype(), base.shape(), operands);
}

// Whether each write is the last one to its element. Every write marks its element with its own
// number, the highest mark stays, and only marked elements of the scratch array are ever touched.
Array is_last_write(const Array& base, Selection selection) {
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
  const Array cleared = scatter(make_leaf(Blank{}, dtype, marked, base.device()), selection,
                                constant(0, dtype, base.device()), Op::copy);
  return read(scatter(cleared, selection, number, Op::maximum), selection) == number;
}

}  // namespace

Array write(const Array& base, const Selection& selection, const Array& values, Op op) {
  if (element_count(selection.shape) == 0) return base;
  if (!selection.indices.empty()) {
    if (op != Op::copy || !repeats_may_differ(selection, values))
      return scatter(base, selection, values, op);
    const Array is_last = is_last_write(base, selection);
    return scatter(base, selection, values, op, &is_last);
  }
  const Array region =
      op == Op::copy ? values : map(Operation::name(), op, read(base, selection), values);
  const Array stretched = broadcast_to(region.astype(base.dtype()), selection.shape);
  if (selection.shape == base.shape() && selection.picks.view == identity_view(base.shape())) {
    require_same_device(base, stretched);
    return make_node(Map{Op::copy}, base.dtype(), base.shape(), {stretched});
  }
  return make_node(Update{selection.picks.view}, base.dtype(), base.shape(), {base, stretched});
}

}  // namespace sinter::graph
