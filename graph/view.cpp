#include "graph/view.hpp"

namespace sinter::graph {

View identity_view(const Shape& shape) { return broadcast_view(shape, shape); }

View broadcast_view(const Shape& from, const Shape& to) {
  View view;
  view.picks.reserve(from.size());
  std::size_t axis = to.size() - from.size();
  for (const std::int64_t extent : from) {
    view.picks.push_back(extent == 1 ? View::Pick{} : View::Pick{0, 1, axis});
    ++axis;
  }
  return view;
}

View canonical(View view, const Shape& shape) {
  for (View::Pick& pick : view.picks) {
    if (pick.step == 0 || shape[pick.axis] == 1) pick = {.start = pick.start};
  }
  return view;
}

std::pair<View, Shape> transposed(const Shape& from, std::span<const std::size_t> axes) {
  View view{View::List(from.size())};
  Shape shape;
  for (const std::size_t axis : axes) {
    view.picks[axis] = {0, 1, shape.size()};
    shape.push_back(from[axis]);
  }
  return {canonical(std::move(view), shape), shape};
}

AxisSet moving_axes(const View& view) {
  AxisSet moving;
  for (const View::Pick& pick : view.picks) {
    if (pick.step != 0) moving.set(pick.axis);
  }
  return moving;
}

Array make_view(const Array& a, View view, const Shape& shape) {
  view = canonical(std::move(view), shape);
  if (shape == a.shape() && view == identity_view(shape)) return a;
  return make_node(std::move(view), a.dtype(), shape, std::span(&a, 1));
}

Array with_leading_axes(const Array& a, std::size_t ndim) {
  const Shape shape = broadcast(a.shape(), filled(ndim, 1));
  return make_view(a, broadcast_view(a.shape(), shape), shape);
}

}  // namespace sinter::graph
