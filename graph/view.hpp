#pragma once

#include "graph/node.hpp"

namespace sinter::graph {

/// The view that picks every element of `shape` where it is.
View identity_view(const Shape& shape);

/// The view of `from` that broadcasts it to `to`.
View broadcast_view(const Shape& from, const Shape& to);

/// `view` in the one form that all views picking the same elements share.
View canonical(View view, const Shape& shape);

/// The view of `from` that has just these of its axes, in this order, and the shape of that view.
std::pair<View, Shape> transposed(const Shape& from, std::span<const std::size_t> axes);

/// The axes of a view along which it moves through its operand. It broadcasts along the rest.
AxisSet moving_axes(const View& view);

/// `a` seen through `view`; `a` itself if that changes nothing.
Array make_view(const Array& a, View view, const Shape& shape);

/// `a` with at least `ndim` axes, the new ones in front and of extent 1.
Array with_leading_axes(const Array& a, std::size_t ndim);

}  // namespace sinter::graph
