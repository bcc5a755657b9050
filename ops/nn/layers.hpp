// What the layers of a network have in common.
#pragma once

#include <sinter/reduction.hpp>

#include "ops/core/precision.hpp"

namespace sinter::ops {

/// Throws unless `values` is a scale or shift, with one element for each position along `axis`.
inline void check_parameter(const char* name, const Array& values, const Array& x,
                            std::size_t axis) {
  const Shape expected{x.shape()[axis]};
  if (values.shape() != expected) {
    fail<ShapeError>("{} has shape {}, but axis {} of shape {} needs {}", name, values.shape(),
                     axis, x.shape(), expected);
  }
  if (is_complex(values.dtype())) {
    fail<DTypeError>("{} must be real, not {}", name, values.dtype());
  }
}

/// Such a parameter of `wide`, in its dtype.
inline Array parameter(const char* name, const Array& values, const Array& wide, std::size_t axis) {
  check_parameter(name, values, wide, axis);
  return values.astype(wide.dtype());
}

inline void check_eps(double eps) {
  if (!(eps >= 0)) fail<ValueError>("eps must be zero or more, not {}", eps);
}

/// Throws unless `dy` can be the gradient of an array of `shape`.
inline void check_gradient(const Array& dy, const Shape& shape) {
  if (dy.shape() != shape) {
    fail<ShapeError>("dy has shape {}, but needs the shape {} of the layer's result", dy.shape(),
                     shape);
  }
  require_floating(dy.dtype());
}

}  // namespace sinter::ops
