#include <algorithm>

#include <sinter/manipulation.hpp>

#include "graph/view.hpp"
#include "ops/core/listed_axes.hpp"
#include "ops/core/map.hpp"

namespace sinter {

using graph::ApiScope;
using graph::fail;
using graph::View;

// A view cannot move along one axis by two of its own. But repeat a line of `n` and cut it into
// rows of `n + 1`, and each row starts one element later. The passes reduce that to plain strides.
Array sliding_window_view(const Array& a, const Shape& window, const Axes& axes) {
  const ApiScope scope("sliding_window_view");
  const Shape& extents = a.shape();
  const std::vector<std::size_t> listed = ops::listed_axes(axes, extents.size());
  if (window.size() != listed.size()) {
    fail<ShapeError>("a window of {} does not match {} axes; list one axis for each extent", window,
                     listed.size());
  }
  Shape shape = graph::extended(extents, window);
  for (std::size_t i = 0; i < listed.size(); ++i) {
    if (window[i] < 0 || window[i] > extents[listed[i]]) {
      fail<ShapeError>("a window of {} does not fit axis {} of shape {}", window[i], listed[i],
                       extents);
    }
    shape[listed[i]] -= window[i] - 1;
  }
  graph::check_shape(shape);
  if (graph::element_count(shape) == 0) return ops::fill(shape, 0, a.dtype(), a.device());

  View repeating, cropping;
  Shape repeated, joined, cut, skewed;
  for (std::size_t axis = 0; axis < extents.size(); ++axis) {
    const std::int64_t n = extents[axis];
    const auto place = std::ranges::find(listed, axis);
    std::size_t along = axis;
    std::int64_t rows = 0;
    if (place != listed.end()) {
      // A window's start and the place within it are alike, so the shorter can be the rows.
      std::size_t across = extents.size() + static_cast<std::size_t>(place - listed.begin());
      if (shape[along] < shape[across]) std::swap(along, across);
      rows = shape[across];
      repeated.push_back(rows + 1);
      skewed.push_back(rows);
      cropping.picks.push_back({0, 1, across});
    }
    repeating.picks.push_back({0, 1, repeated.size()});
    repeated.push_back(n);
    graph::check_shape(repeated);
    joined.push_back((rows + 1) * n);
    cut.push_back(rows > 0 ? rows * (n + 1) : n);
    skewed.push_back(rows > 0 ? n + 1 : n);
    cropping.picks.push_back({0, 1, along});
  }
  const Array lines = reshape(make_view(a, repeating, repeated), joined);
  return make_view(reshape(make_view(lines, graph::identity_view(cut), cut), skewed), cropping,
                   shape);
}

}  // namespace sinter
