// Any axes of an array as the rows of a matrix, which is the form that sorts and products work on.
#pragma once

#include <vector>

#include <sinter/manipulation.hpp>

#include "graph/base/shapes.hpp"
#include "ops/core/vocabulary.hpp"

namespace sinter::ops {

/// A row for each place along the other axes, which holds the elements along `axes` there.
inline Array as_rows(const Array& a, AxisSet axes) {
  std::vector<std::size_t> order;
  for (const bool within_row : {false, true}) {
    for (std::size_t axis = 0; axis < a.shape().size(); ++axis) {
      if (axes[axis] == within_row) order.push_back(axis);
    }
  }
  return reshape(transpose(a, order),
                 {element_count(a.shape(), ~axes), element_count(a.shape(), axes)});
}

/// The axes from `first` up to, but not including, `end`.
inline Shape axes_between(std::int64_t first, std::int64_t end) {
  Shape axes;
  for (std::int64_t axis = first; axis < end; ++axis) axes.push_back(axis);
  return axes;
}

/// As `as_rows`, but a row runs through the `listed` axes in the order given.
inline Array rows_along(const Array& a, const Axes& listed) {
  const AxisSet axes = resolve_axes(listed, a.shape().size());
  return reshape(moveaxis(a, listed, axes_between(-std::ranges::ssize(listed), 0)),
                 {element_count(a.shape(), ~axes), element_count(a.shape(), axes)});
}

/// Undoes `as_rows` for one `axis` of `shape`. The rows may have changed their length.
inline Array from_rows(const Array& rows, const Shape& shape, std::size_t axis) {
  Shape rows_last = reduced_shape(shape, AxisSet().set(axis), false);
  rows_last.push_back(rows.shape(1));
  return moveaxis(reshape(rows, rows_last), -1, axis);
}

}  // namespace sinter::ops
