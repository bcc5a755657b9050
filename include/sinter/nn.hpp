// Neural-network layers. Half-precision input is computed in float32 and rounded once.
#pragma once

#include <cstdint>

#include <sinter/array.hpp>
#include <sinter/reduction.hpp>

namespace sinter::nn {

/// `maximum(x, 0)`.
Array relu(const Array& x);

/// `x` times the standard normal distribution function of `x`.
Array gelu(const Array& x);

/// The approximation of `gelu` by `tanh`.
Array gelu_tanh(const Array& x);

/// `exp(x)` scaled to sum to 1 along `axis`, without overflow.
Array softmax(const Array& x, std::int64_t axis = -1);

/// `log(sum(exp(x)))` along `axis`, without overflow. No elements give −infinity.
Array logsumexp(const Array& x, std::int64_t axis = -1, ReduceOptions options = {});

/// Options of `layer_norm`.
struct LayerNormOptions {
  double eps = 1e-5;  ///< Added to the variance.
};

/// `x` standardised along its last axis, then scaled by `gamma` and shifted by `beta`.
Array layer_norm(const Array& x, const Array& gamma, const Array& beta,
                 LayerNormOptions options = {});

/// Options of `batch_norm`.
struct BatchNormOptions {
  double eps = 1e-5;      ///< Added to the variance.
  std::int64_t axis = 1;  ///< The axis of the channels.
};

/// What `batch_norm` computes. The statistics are float32 for half-precision input.
struct BatchNormResult {
  Array y;        ///< The normalised input, with its shape and dtype.
  Array mean;     ///< Each channel's mean.
  Array inv_std;  ///< Each channel's `1 / sqrt(variance + eps)`, the variance being biased.
};

/// Standardises each channel by the batch's own statistics, as in training, then scales it by
/// `gamma` and shifts it by `beta`, both of shape `(channels,)`.
BatchNormResult batch_norm(const Array& x, const Array& gamma, const Array& beta,
                           BatchNormOptions options = {});

}  // namespace sinter::nn
