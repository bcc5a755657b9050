#include <algorithm>
#include <numeric>

#include <sinter/manipulation.hpp>

#include "graph/base/api_scope.hpp"
#include "graph/view.hpp"
#include "ops/core/lift.hpp"

namespace sinter {
namespace {

using graph::ApiScope;
using graph::AxisSet;
using graph::fail;
using graph::View;

Shape with_unknown_resolved(const Array& a, const Shape& requested) {
  if (std::ranges::count(requested, -1) > 1) {
    fail<ShapeError>("shape {} has more than one extent of -1", requested);
  }
  const auto unknown =
      static_cast<std::size_t>(std::ranges::find(requested, -1) - requested.begin());
  Shape shape = requested;
  if (unknown < shape.size()) shape[unknown] = 1;
  graph::check_shape(shape);
  const std::int64_t known = graph::element_count(shape);
  if (unknown < shape.size() && known > 0) shape[unknown] = a.size() / known;
  if (graph::element_count(shape) != a.size() || (unknown < shape.size() && known == 0)) {
    fail<ShapeError>("the {} elements of shape {} do not fill shape {}", a.size(), a.shape(),
                     requested);
  }
  return shape;
}

// A reshape that only adds or drops axes of extent 1 needs no division, so it becomes a view.
std::optional<View> as_view(const Shape& from, const Shape& to) {
  View view;
  std::size_t axis = 0;
  for (const std::int64_t extent : from) {
    view.picks.emplace_back();
    if (extent == 1) continue;
    while (axis < to.size() && to[axis] == 1) ++axis;
    if (axis == to.size() || to[axis] != extent) return std::nullopt;
    view.picks.back() = {0, 1, axis++};
  }
  return view;
}

std::vector<std::size_t> axes_in_order(std::size_t ndim) {
  std::vector<std::size_t> order(ndim);
  std::iota(order.begin(), order.end(), 0);
  return order;
}

Array permute(const Array& a, const std::vector<std::size_t>& order) {
  auto [view, shape] = graph::transposed(a.shape(), order);
  return make_view(a, std::move(view), shape);
}

}  // namespace

Array reshape(const Array& a, const Shape& shape) {
  const ApiScope scope("reshape");
  const Shape resolved = with_unknown_resolved(a, shape);
  if (auto view = as_view(a.shape(), resolved)) return make_view(a, std::move(*view), resolved);
  return make_node(graph::Reshape{}, a.dtype(), resolved, {a});
}

Array flatten(const Array& a) {
  const ApiScope scope("flatten");
  return reshape(a, {a.size()});
}

Array ascontiguousarray(const Array& a) {
  const ApiScope scope("ascontiguousarray");
  const graph::Node& node = *graph::Access::node(a);
  if (a.is_evaluated() && is_row_major(std::get<graph::Stored>(node.primitive).layout, a.shape()))
    return a;
  return copy(a);
}

Array copy(const Array& a) {
  const ApiScope scope("copy");
  if (graph::Access::stands_in(a))
    return ops::lift_unary(a, [](const Array& x) { return copy(x); });
  return make_node(graph::Map{graph::Op::copy}, a.dtype(), a.shape(), {a});
}

Array transpose(const Array& a, const Axes& order) {
  const ApiScope scope("transpose");
  const std::size_t ndim = a.shape().size();
  if (const std::size_t listed = graph::resolve_axes(order, ndim).count(); listed != ndim) {
    fail<ShapeError>("shape {} has {} axes but the order lists {}; list each once", a.shape(), ndim,
                     listed);
  }
  std::vector<std::size_t> sources = axes_in_order(ndim);
  std::ranges::reverse(sources);
  std::ranges::transform(order, sources.begin(),
                         [&](std::int64_t axis) { return graph::resolve_axis(axis, ndim); });
  return permute(a, sources);
}

Array swapaxes(const Array& a, std::int64_t first, std::int64_t second) {
  const ApiScope scope("swapaxes");
  const std::size_t ndim = a.shape().size();
  std::vector<std::size_t> sources = axes_in_order(ndim);
  std::swap(sources[graph::resolve_axis(first, ndim)], sources[graph::resolve_axis(second, ndim)]);
  return permute(a, sources);
}

Array moveaxis(const Array& a, const Axes& from, const Axes& to) {
  const ApiScope scope("moveaxis");
  if (from.is_all() || to.is_all()) fail<ValueError>("all_axes gives no order; list the axes");
  const std::size_t ndim = a.shape().size();
  const AxisSet moved = graph::resolve_axes(from, ndim);
  const AxisSet taken = graph::resolve_axes(to, ndim);
  if (moved.count() != taken.count()) {
    fail<ShapeError>("axes {} and places {} differ in number", Shape(from), Shape(to));
  }
  std::vector<std::size_t> sources(ndim);
  for (const std::int64_t* axis = from.begin(); const std::int64_t place : to) {
    sources[graph::resolve_axis(place, ndim)] = graph::resolve_axis(*axis++, ndim);
  }
  for (std::size_t place = 0, axis = 0; place < ndim; ++place) {
    if (taken[place]) continue;
    while (moved[axis]) ++axis;
    sources[place] = axis++;
  }
  return permute(a, sources);
}

Array matrix_transpose(const Array& a) {
  const ApiScope scope("matrix_transpose");
  if (a.ndim() < 2) fail<ShapeError>("needs at least two axes, but the shape is {}", a.shape());
  return swapaxes(a, -2, -1);
}

Array flip(const Array& a, const Axes& axes) {
  const ApiScope scope("flip");
  const AxisSet flipped = graph::resolve_axes(axes, a.shape().size());
  View view = graph::identity_view(a.shape());
  for (std::size_t axis = 0; axis < view.picks.size(); ++axis) {
    if (flipped[axis]) view.picks[axis] = {a.shape()[axis] - 1, -1, axis};
  }
  return make_view(a, std::move(view), a.shape());
}

Array rot90(const Array& a, std::int64_t turns, const Axes& plane) {
  const ApiScope scope("rot90");
  if (std::ranges::size(plane) != 2) fail<ShapeError>("the plane must list two axes");
  graph::resolve_axes(plane, a.shape().size());  // Refuses bad axes, even for no turn.
  const std::int64_t first = plane.begin()[0];
  const std::int64_t second = plane.begin()[1];
  if (turns % 2 == 0) return turns % 4 == 0 ? a : flip(a, plane);
  return swapaxes(flip(a, (turns & 3) == 1 ? second : first), first, second);
}

Array broadcast_to(const Array& a, const Shape& shape) {
  const ApiScope scope("broadcast_to");
  if (a.shape() == shape) return ops::compacted(a);
  graph::check_shape(shape);
  if (graph::try_broadcast(a.shape(), shape) != shape) {
    fail<ShapeError>(
        "shape {} does not broadcast to {}; only new leading axes and extents of 1 can grow",
        a.shape(), shape);
  }
  return make_view(a, graph::broadcast_view(a.shape(), shape), shape);
}

Shape broadcast_shapes(const std::vector<Shape>& shapes) {
  const ApiScope scope("broadcast_shapes");
  const Shape common = std::accumulate(shapes.begin(), shapes.end(), Shape(), graph::broadcast);
  graph::check_shape(common);
  return common;
}

std::vector<Array> broadcast_arrays(const std::vector<Array>& arrays) {
  const ApiScope scope("broadcast_arrays");
  Shape common;
  for (const Array& a : arrays) common = graph::broadcast(common, a.shape());
  std::vector<Array> stretched = arrays;
  for (Array& a : stretched) a = broadcast_to(a, common);
  return stretched;
}

Array expand_dims(const Array& a, const Axes& axes) {
  const ApiScope scope("expand_dims");
  if (axes.is_all()) fail<ValueError>("all_axes names no place for a new axis; list the places");
  Shape shape = graph::filled(a.shape().size() + std::ranges::size(axes), 1);
  const AxisSet added = graph::resolve_axes(axes, shape.size());
  const std::int64_t* extent = a.shape().begin();
  for (std::size_t axis = 0; axis < shape.size(); ++axis) {
    if (!added[axis]) shape[axis] = *extent++;
  }
  return reshape(a, shape);
}

Array squeeze(const Array& a, const Axes& axes) {
  const ApiScope scope("squeeze");
  AxisSet dropped = graph::resolve_axes(axes, a.shape().size());
  for (std::size_t axis = 0; axis < a.shape().size(); ++axis) {
    if (!dropped[axis] || a.shape()[axis] == 1) continue;
    if (!axes.is_all())
      fail<ShapeError>("axis {} of shape {} does not have extent 1", axis, a.shape());
    dropped.reset(axis);
  }
  return reshape(a, graph::reduced_shape(a.shape(), dropped, false));
}

Array atleast_1d(const Array& a) {
  const ApiScope scope("atleast_1d");
  return a.ndim() < 1 ? expand_dims(a, 0) : a;
}

Array atleast_2d(const Array& a) {
  const ApiScope scope("atleast_2d");
  return a.ndim() < 2 ? reshape(a, {1, a.size()}) : a;
}

Array atleast_3d(const Array& a) {
  const ApiScope scope("atleast_3d");
  return a.ndim() < 3 ? expand_dims(atleast_2d(a), 2) : a;
}

}  // namespace sinter
