#include <algorithm>
#include <numeric>

#include <sinter/manipulation.hpp>

#include "graph/operation.hpp"
#include "graph/ops/view.hpp"

namespace sinter {
namespace {

using graph::AxisSet;
using graph::fail;
using graph::Operation;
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
  View view{std::vector<View::Pick>(order.size())};
  Shape shape;
  for (const std::size_t source : order) {
    view.picks[source] = {0, 1, shape.size()};
    shape.push_back(a.shape()[source]);
  }
  return make_view(a, std::move(view), shape);
}

}  // namespace

Array reshape(const Array& a, const Shape& shape) {
  const Operation operation("reshape");
  const Shape resolved = with_unknown_resolved(a, shape);
  if (auto view = as_view(a.shape(), resolved)) return make_view(a, std::move(*view), resolved);
  return make_node(graph::Reshape{}, a.dtype(), resolved, {a});
}

Array transpose(const Array& a, const Axes& order) {
  const Operation operation("transpose");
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
  const Operation operation("swapaxes");
  const std::size_t ndim = a.shape().size();
  std::vector<std::size_t> sources = axes_in_order(ndim);
  std::swap(sources[graph::resolve_axis(first, ndim)], sources[graph::resolve_axis(second, ndim)]);
  return permute(a, sources);
}

Array flip(const Array& a, const Axes& axes) {
  const Operation operation("flip");
  const AxisSet flipped = graph::resolve_axes(axes, a.shape().size());
  View view = graph::identity_view(a.shape());
  for (std::size_t axis = 0; axis < view.picks.size(); ++axis) {
    if (flipped[axis]) view.picks[axis] = {a.shape()[axis] - 1, -1, axis};
  }
  return make_view(a, std::move(view), a.shape());
}

Array broadcast_to(const Array& a, const Shape& shape) {
  const Operation operation("broadcast_to");
  graph::check_shape(shape);
  if (graph::try_broadcast(a.shape(), shape) != shape) {
    fail<ShapeError>(
        "shape {} does not broadcast to {}; only new leading axes and extents of 1 can grow",
        a.shape(), shape);
  }
  return make_view(a, graph::broadcast_view(a.shape(), shape), shape);
}

Array expand_dims(const Array& a, const Axes& axes) {
  const Operation operation("expand_dims");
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
  const Operation operation("squeeze");
  AxisSet dropped = graph::resolve_axes(axes, a.shape().size());
  for (std::size_t axis = 0; axis < a.shape().size(); ++axis) {
    if (!dropped[axis] || a.shape()[axis] == 1) continue;
    if (!axes.is_all())
      fail<ShapeError>("axis {} of shape {} does not have extent 1", axis, a.shape());
    dropped.reset(axis);
  }
  return reshape(a, graph::reduced_shape(a.shape(), dropped, false));
}

}  // namespace sinter
