// Convolution, pooling and batch-norm of real floats. Images are `(batch, channels, spatial…)`.
#pragma once

#include "tests/random/naive/tensor.hpp"

namespace sinter::naive {

/// How a window moves, along each spatial axis.
struct Windows {
  Sizes window, stride, padding, dilation;

  /// The shape of the result for an image of shape `x`, with its channels.
  Sizes result_shape(const Sizes& x) const;
};

/// `y = conv(x, w)`. Each function gives the third array, or its gradient, from the other two.
struct Convolution {
  Sizes x_shape, w_shape;
  Windows windows;
  std::size_t groups;
  /// In cuDNN's Winograd and Fourier algorithms, neighbouring elements share their errors.
  bool shares_errors;

  Sizes y_shape() const;
  Tensor y(const Tensor& x, const Tensor& w) const;
  Tensor x(const Tensor& dy, const Tensor& w) const;
  Tensor w(const Tensor& dy, const Tensor& x) const;
};

/// The library's functions of these names. A `dy` asks for the backward pass.
Tensor max_pool(const Tensor& x, const Tensor* dy, const Windows& windows);
Tensor avg_pool(const Tensor& x, const Tensor* dy, const Windows& windows, bool count_padding);

/// The library's functions of these names, with its operands and results in their order.
std::vector<Tensor> batch_norm(const std::vector<Tensor>& operands, std::size_t axis, double eps);
Tensor batch_norm_inference(const std::vector<Tensor>& operands, std::size_t axis, double eps);
std::vector<Tensor> batch_norm_backward(const std::vector<Tensor>& operands, std::size_t axis);

}  // namespace sinter::naive
