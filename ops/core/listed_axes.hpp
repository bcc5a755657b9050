#pragma once

#include <vector>

#include "graph/base/shapes.hpp"

namespace sinter::ops {

/// `axes` counted from the front, in the order given. Throws if one is out of range or repeated.
inline std::vector<std::size_t> listed_axes(const Axes& axes, std::size_t ndim) {
  std::vector<std::size_t> listed(graph::resolve_axes(axes, ndim).count());
  for (std::size_t i = 0; i < listed.size(); ++i)
    listed[i] = axes.is_all() ? i : graph::resolve_axis(axes.begin()[i], ndim);
  return listed;
}

}  // namespace sinter::ops
