#include <algorithm>

#include <sinter/elementwise.hpp>
#include <sinter/indexing.hpp>
#include <sinter/joining.hpp>
#include <sinter/manipulation.hpp>

#include "graph/view.hpp"
#include "ops/core/masked.hpp"
#include "ops/core/masked_region.hpp"
#include "ops/core/selection.hpp"

namespace sinter {
namespace {

using graph::ApiScope;
using graph::fail;

// One list of `ix_`, stood along `axis` of `ndim`.
Subscript stood_along(const Subscript& list, std::size_t axis, std::size_t ndim) {
  const auto shape_for = [&](const Shape& own) {
    if (own.size() != 1)
      fail<ValueError>("each list must have one axis, but one has shape {}", own);
    Shape shape = graph::filled(ndim, 1);
    shape[axis] = own[0];
    return shape;
  };
  if (const Array* array = ops::array_in(list)) {
    const Array indices =
        array->dtype() == bool_ && array->ndim() == 1 ? flatnonzero(*array) : *array;
    return reshape(indices, shape_for(indices.shape()));
  }
  const Subscript::List host = ops::host_indices(list).value_or(Subscript::List{});
  return Subscript::List{host.indices, shape_for(host.shape)};
}

// Coordinates along `axis` of `shape`, as int64.
Array under_mode(const Array& indices, const Shape& shape, std::size_t axis, IndexMode mode) {
  if (graph::is_inexact(indices.dtype())) {
    fail<DTypeError>("indices must be integers, not {}; convert them with astype", indices.dtype());
  }
  const Array wide = indices.dtype() == uint64 ? indices : indices.astype(int64);
  if (mode == IndexMode::wrap) return (wide % shape[axis]).astype(int64);
  if (mode == IndexMode::clip) return clip(wide, 0, shape[axis] - 1).astype(int64);
  return ops::checked_indices(wide, shape, axis, ops::Negatives::refused);
}

Shape reversed(const Shape& shape) {
  return std::vector(std::reverse_iterator(shape.end()), std::reverse_iterator(shape.begin()));
}

}  // namespace

Subscript::Subscript(const Array& array) : value_(std::make_shared<const Array>(array)) {}

Subscript detail::run_of(Subscripts subscripts) { return ops::open_runs(subscripts); }

Array Array::subscripted(detail::Subscripts subscripts) const {
  if (std::ranges::all_of(subscripts, ops::is_basic)) {
    const ApiScope scope("subscript", ApiScope::InAnyFloatMode{});
    return ops::read(*this, ops::select(*this, subscripts));
  }
  const ApiScope scope("subscript");
  const Subscript opened = detail::run_of(subscripts);
  if (const auto masked = ops::masked_region(*this, opened);
      masked && ops::can_stay_whole(*this, *masked)) {
    return ops::defer({ops::read(ops::compacted(*this), masked->region),
                       std::make_shared<ops::Mask>(masked->mask), masked->trailing});
  }
  return ops::read(*this, ops::select(*this, opened));
}

Array Array::flat(const Subscript& subscript) const {
  const ApiScope scope("flat");
  return flatten(*this)(subscript);
}

Subscript ix_(const Subscript& lists) {
  const ApiScope scope("ix_");
  std::vector<Subscript> run = ops::open_runs(lists);
  for (std::size_t axis = 0; axis < run.size(); ++axis)
    run[axis] = stood_along(run[axis], axis, run.size());
  return run;
}

Array take(const Array& a, const Subscript& indices, std::int64_t axis) {
  const ApiScope scope("take");
  const Array* array = ops::array_in(indices);
  if ((array && array->dtype() == bool_) ||
      std::holds_alternative<std::vector<bool>>(indices.value())) {
    fail<IndexError>("indices must be integers, not bool; for a mask, subscript the array");
  }
  return a(std::vector<Subscript>(graph::resolve_axis(axis, a.shape().size()), indexing::_),
           indices);
}

Array take(const Array& a, const Subscript& indices) {
  const ApiScope scope("take");
  return take(flatten(a), indices, 0);
}

Array take_along_axis(const Array& a, const Array& indices, std::int64_t axis) {
  const ApiScope scope("take_along_axis");
  return ops::read(a, ops::select_along_axis(a, indices, axis));
}

Array diagonal(const Array& a, std::int64_t offset, std::int64_t first_axis,
               std::int64_t second_axis) {
  const ApiScope scope("diagonal");
  const Shape& source = a.shape();
  const graph::AxisSet plane = graph::resolve_axes({first_axis, second_axis}, source.size());
  const std::size_t rows = graph::resolve_axis(first_axis, source.size());
  const std::size_t columns = graph::resolve_axis(second_axis, source.size());
  offset = std::clamp(offset, -source[rows], source[columns]);
  const std::int64_t first_row = std::max<std::int64_t>(-offset, 0);
  const std::int64_t first_column = std::max<std::int64_t>(offset, 0);

  graph::View view;
  Shape shape;
  for (std::size_t axis = 0; axis < source.size(); ++axis) {
    view.picks.push_back({0, 1, shape.size()});
    if (!plane[axis]) shape.push_back(source[axis]);
  }
  view.picks[rows] = {first_row, 1, shape.size()};
  view.picks[columns] = {first_column, 1, shape.size()};
  shape.push_back(std::min(source[rows] - first_row, source[columns] - first_column));
  return make_view(a, std::move(view), shape);
}

std::vector<Array> nonzero(const Array& a) {
  const ApiScope scope("nonzero");
  if (a.ndim() == 0) fail<ShapeError>("a 0-d array has no coordinates; reshape it to (1,) first");
  return ops::unravel(flatnonzero(a), a.shape());
}

Array argwhere(const Array& a) {
  const ApiScope scope("argwhere");
  if (a.ndim() == 0) return argwhere(flatten(a))(indexing::_, Slice{0, 0});
  return stack(nonzero(a), 1);
}

Array choose(const Array& indices, const std::vector<Array>& choices, IndexMode mode) {
  const ApiScope scope("choose");
  if (choices.empty()) fail<ValueError>("needs at least one array");
  const Array chosen = under_mode(indices, {choices.size()}, 0, mode);
  std::vector<Array> conditions(choices.size());
  for (std::size_t i = 0; i < choices.size(); ++i) conditions[i] = chosen == i;
  return select(conditions, choices, choices.back());
}

Array ravel_multi_index(const std::vector<Array>& coordinates, const Shape& shape,
                        RavelOptions options) {
  const ApiScope scope("ravel_multi_index");
  graph::check_shape(shape);
  if (shape.empty() || coordinates.size() != shape.size()) {
    fail<ShapeError>(
        "{} arrays of coordinates do not match shape {}; give one for each of at least one axis",
        coordinates.size(), shape);
  }
  // With no element to wrap or clip to, every index is out of range.
  const IndexMode mode = graph::element_count(shape) == 0 ? IndexMode::raise : options.mode;
  const std::vector<Array> stretched = broadcast_arrays(coordinates);
  Array positions;
  for (std::size_t i = 0; i < shape.size(); ++i) {
    const std::size_t axis = options.order == Order::c ? i : shape.size() - 1 - i;
    const Array coordinate = under_mode(stretched[axis], shape, axis, mode);
    positions = i == 0 ? coordinate : positions * shape[axis] + coordinate;
  }
  return positions;
}

std::vector<Array> unravel_index(const Array& positions, const Shape& shape, Order order) {
  const ApiScope scope("unravel_index");
  graph::check_shape(shape);
  const Array inside = ravel_multi_index({positions}, {graph::element_count(shape)});
  if (order == Order::c) return ops::unravel(inside, shape);
  std::vector<Array> coordinates = ops::unravel(inside, reversed(shape));
  std::ranges::reverse(coordinates);
  return coordinates;
}

}  // namespace sinter
