// Convolution and pooling over one to three spatial axes, with PyTorch's meaning. Images are
// `(batch, channels, spatial…)`. A `Shape` option is one number for all those axes, or one for
// each.
#pragma once

#include <cstdint>

#include <sinter/array.hpp>

#pragma GCC visibility push(default)
namespace sinter::nn {

/// Options of the convolutions.
struct ConvOptions {
  Shape stride = 1;
  Shape padding = 0;        ///< Zeros on both sides of the input.
  Shape dilation = 1;       ///< The distance between the elements under the weights.
  std::int64_t groups = 1;  ///< So many equal parts of the channels are convolved apart.
  /// Axis 1 of the images, and of the weights, comes last instead. It is faster for half types.
  bool channels_last = false;
  /// For `conv_transpose` alone: how much longer its result is than the shortest that would fit.
  Shape output_padding = 0;
};

/// The cross-correlation of `x` with weights `w` of shape `(out, in / groups, window…)`.
Array conv(const Array& x, const Array& w, const ConvOptions& options = {});
/// The same, plus a `bias` for each channel, which is added to the rounded result.
Array conv(const Array& x, const Array& w, const Array& bias, const ConvOptions& options);
template <class = void>
Array conv(const Array& x, const Array& w, const Array& bias) {
  return conv(x, w, bias, {});
}

/// The gradient of `conv` for its input, with `x` as that of its result. So `w` has the shape
/// `(in, out / groups, window…)`.
Array conv_transpose(const Array& x, const Array& w, const ConvOptions& options = {});
/// The same, plus a `bias` for each channel, which is added to the rounded result.
Array conv_transpose(const Array& x, const Array& w, const Array& bias, const ConvOptions& options);
template <class = void>
Array conv_transpose(const Array& x, const Array& w, const Array& bias) {
  return conv_transpose(x, w, bias, {});
}

/// The gradient of `conv(x, w)` for its weights, given that of its result.
Array conv_weight_gradient(const Array& dy, const Array& x, const Shape& weight_shape,
                           const ConvOptions& options = {});

/// Options of the poolings.
struct PoolOptions {
  Shape stride = {};           ///< By default, the window.
  Shape padding = 0;           ///< On both sides; at most half the window. It is never the maximum.
  bool count_padding = true;   ///< An average counts the padding, as zeros.
  bool channels_last = false;  ///< Images are `(batch, spatial…, channels)`.
};

/// The largest element in each `window` of each channel, or NaN if there is one.
Array max_pool(const Array& x, const Shape& window, const PoolOptions& options = {});

/// The mean of each `window` of each channel, without overflow on the way.
Array avg_pool(const Array& x, const Shape& window, const PoolOptions& options = {});

/// The gradient of `max_pool` for `x`, given that of its result. The first of equals takes it all.
Array max_pool_backward(const Array& dy, const Array& x, const Shape& window,
                        const PoolOptions& options = {});

/// The gradient of `avg_pool` for `x`, given that of its result. It does not read `x`.
Array avg_pool_backward(const Array& dy, const Array& x, const Shape& window,
                        const PoolOptions& options = {});

}  // namespace sinter::nn
#pragma GCC visibility pop
