// Neural-network layers. Half-precision input is computed in float32 and rounded once.
#pragma once

#include <cstdint>
#include <optional>

#include <sinter/array.hpp>
#include <sinter/reduction.hpp>

#pragma GCC visibility push(default)
namespace sinter::nn {

/// `maximum(x, 0)`.
Array relu(const Array& x);

/// `clip(x, 0, 6)`.
Array relu6(const Array& x);

/// `x`, times `negative_slope` where it is negative.
Array leaky_relu(const Array& x, double negative_slope = 0.01);

/// `x` where it is positive, and `alpha * (exp(x) - 1)` elsewhere.
Array elu(const Array& x, double alpha = 1);

/// `elu`, scaled so that a standard normal input keeps mean 0 and variance 1.
Array selu(const Array& x);

/// `1 / (1 + exp(-x))`.
Array sigmoid(const Array& x);

/// `log(sigmoid(x))`.
Array log_sigmoid(const Array& x);

/// `clip(x / 6 + 0.5, 0, 1)`.
Array hard_sigmoid(const Array& x);

/// `x * sigmoid(x)`, also known as swish.
Array silu(const Array& x);

/// `x * hard_sigmoid(x)`.
Array hard_swish(const Array& x);

/// `log(1 + exp(x))`.
Array softplus(const Array& x);

/// `x * tanh(softplus(x))`.
Array mish(const Array& x);

/// `x / (1 + abs(x))`.
Array softsign(const Array& x);

/// The first half of `x` along `axis`, times the `sigmoid` of the second half.
Array glu(const Array& x, std::int64_t axis = -1);

/// `x` times the standard normal distribution function of `x`.
Array gelu(const Array& x);

/// The approximation of `gelu` by `tanh`.
Array gelu_tanh(const Array& x);

/// `exp(x)` scaled to sum to 1 along `axis`, without overflow.
Array softmax(const Array& x, std::int64_t axis = -1);

/// `log(softmax(x))`, finite even where `softmax` underflows.
Array log_softmax(const Array& x, std::int64_t axis = -1);

/// `log(sum(exp(x)))` along `axis`, without overflow. No elements give −infinity.
Array logsumexp(const Array& x, std::int64_t axis = -1, ReduceOptions options = {});
/// The same over several axes, or `all_axes`.
Array logsumexp(const Array& x, const Axes& axes, ReduceOptions options = {});

/// How the losses of a batch are combined.
enum class Reduction : std::uint8_t { mean, sum, none };

/// Options of `cross_entropy`.
struct CrossEntropyOptions {
  std::int64_t axis = -1;  ///< The axis of the classes.
  Reduction reduction = Reduction::mean;
  double label_smoothing = 0;  ///< The share of each target that is spread over all the classes.
  std::optional<std::int64_t> ignore_index = {};  ///< A label that has no loss and is not counted.
};

/// `-log_softmax(logits)` at integer `labels`, which lack the class axis, or weighted by
/// probabilities of the logits' shape. A label out of range raises when the result is read.
Array cross_entropy(const Array& logits, const Array& labels,
                    const CrossEntropyOptions& options = {});

/// Options of `layer_norm`.
struct LayerNormOptions {
  double eps = 1e-5;  ///< Added to the variance.
};

/// `x` standardised along its last axis, then scaled by `gamma` and shifted by `beta`.
Array layer_norm(const Array& x, const Array& gamma, const Array& beta,
                 LayerNormOptions options = {});

/// Options of `rms_norm`.
struct RmsNormOptions {
  double eps = 1e-5;  ///< Added to the mean square.
};

/// `x` divided by its root mean square along its last axis, then scaled by `gamma`.
Array rms_norm(const Array& x, const Array& gamma, RmsNormOptions options = {});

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

/// Moving averages of each channel's mean and unbiased variance, for inference.
struct RunningStatistics {
  Array mean;
  Array var;
  double momentum = 0.1;  ///< The weight of the newest batch.
};

/// The same, and moves `running` towards this batch's statistics. Evaluate them with the results.
BatchNormResult batch_norm(const Array& x, const Array& gamma, const Array& beta,
                           RunningStatistics& running, BatchNormOptions options = {});

/// Standardises each channel by a fixed `mean` and `var`, then scales and shifts it.
Array batch_norm_inference(const Array& x, const Array& gamma, const Array& beta, const Array& mean,
                           const Array& var, BatchNormOptions options = {});

/// What `batch_norm_backward` computes. Those of the parameters are float32 for half-precision `x`.
struct BatchNormGradients {
  Array dx;
  Array dgamma;
  Array dbeta;
};

/// The gradients of `batch_norm`, given that of its `y` and the statistics that it returned, which
/// already hold `eps`. It allows for the rounding of `mean`.
BatchNormGradients batch_norm_backward(const Array& dy, const Array& x, const Array& gamma,
                                       const Array& mean, const Array& inv_std,
                                       BatchNormOptions options = {});

}  // namespace sinter::nn
#pragma GCC visibility pop
