// Convolution, pooling and batch-norm as plain loops in double. Channels are always on axis 1.
#pragma once

#include "tests/support/tensors.hpp"

namespace sinter::testing::plain {

Tensor conv(const Tensor& x, const Tensor& w, const nn::ConvOptions& options);
Tensor conv_transpose(const Tensor& x, const Tensor& w, const nn::ConvOptions& options);
Tensor conv_weight_gradient(const Tensor& dy, const Tensor& x, const Shape& weight_shape,
                            const nn::ConvOptions& options);

/// `x` plus a number for each channel.
Tensor add_bias(Tensor x, const Tensor& bias);

Tensor max_pool(const Tensor& x, const Shape& window, const nn::PoolOptions& options);
Tensor avg_pool(const Tensor& x, const Shape& window, const nn::PoolOptions& options);
Tensor max_pool_backward(const Tensor& dy, const Tensor& x, const Shape& window,
                         const nn::PoolOptions& options);
Tensor avg_pool_backward(const Tensor& dy, const Tensor& x, const Shape& window,
                         const nn::PoolOptions& options);

/// A number for each channel.
struct Moments {
  Tensor mean;
  Tensor var;  ///< Biased.
  Tensor unbiased_var;
};
Moments channel_moments(const Tensor& x);

/// `1 / sqrt(var + eps)`.
Tensor inv_std(Tensor var, double eps);

/// `(x - mean) * inv_std * gamma + beta`, by channel.
Tensor normalise(Tensor x, const Tensor& gamma, const Tensor& beta, const Tensor& mean,
                 const Tensor& inv_std);

struct BatchNormGradients {
  Tensor dx;
  Tensor dgamma;
  Tensor dbeta;
};
BatchNormGradients batch_norm_backward(const Tensor& dy, const Tensor& x, const Tensor& gamma,
                                       double eps);

}  // namespace sinter::testing::plain
