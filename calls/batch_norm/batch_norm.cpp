#include <sinter/manipulation.hpp>
#include <sinter/nn.hpp>

#include "graph/decompose.hpp"
#include "ops/nn/layers.hpp"
#include "ops/reduce/variance.hpp"

namespace sinter {
namespace {

using graph::ApiScope;
using graph::BatchNorm;
using graph::fail;
using Pass = BatchNorm::Pass;

Axes axes_but(std::size_t left_out, const Shape& shape) {
  std::vector<std::size_t> others;
  for (std::size_t axis = 0; axis < shape.size(); ++axis) {
    if (axis != left_out) others.push_back(axis);
  }
  return others;
}

// `(x - centre) * gain`. Halved, the difference cannot overflow.
Array gaps_times(const Array& x, const Array& centre, const Array& gain) {
  return (0.5 * x - 0.5 * centre) * (2 * gain);
}

// Checks the arguments of one call, and makes its nodes.
class Channels {
 public:
  Channels(const Array& x, nn::BatchNormOptions options)
      : wide_(ops::widened_input(x)), eps_(options.eps) {
    if (x.ndim() < 2) fail<ShapeError>("shape {} needs a batch axis and a channel axis", x.shape());
    axis_ = graph::resolve_axis(options.axis, x.shape().size());
    ops::check_eps(eps_);
  }

  Array parameter(const char* name, const Array& values) const {
    return ops::parameter(name, values, wide_, axis_);
  }

  std::int64_t elements_of_each() const {
    return graph::element_count(wide_.shape(), ~graph::AxisSet().set(axis_));
  }

  // Spelled as in the decomposition, with which it then merges.
  Array variances() const {
    return flatten(var(wide_, axes_but(axis_, wide_.shape()), {.keepdims = true}));
  }

  std::vector<Array> call(Pass pass, const std::vector<Array>& operands) const {
    const BatchNorm norm{pass, eps_, axis_};
    const Array& x = operands[0];
    if (x.size() == 0) return decompose(norm, x.shape(), operands);
    const Array whole = make_node(norm, x.dtype(), x.shape(), operands);
    if (!has_results(norm)) return {whole};
    const auto result = [&](int index, const Array& like) {
      return make_node(graph::Result{index}, like.dtype(), like.shape(), {whole});
    };
    return {result(0, x), result(1, operands[1]), result(2, operands[1])};
  }

 private:
  Array wide_;
  double eps_;
  std::size_t axis_ = 0;
};

}  // namespace

std::vector<Array> graph::decompose(const BatchNorm& call, const Shape& shape,
                                    const std::vector<Array>& operands) {
  const Axes others = axes_but(call.axis, shape);
  const auto spread = [&](const Array& values) { return expand_dims(values, others); };
  const auto flat = [&](const Array& values) { return squeeze(values, others); };
  const auto rounded = [&](const Array& values) { return values.astype(operands[0].dtype()); };
  const Array x = ops::widened(operands[0]);
  const Array gamma = spread(operands[1]);

  if (call.pass == Pass::training) {
    const auto [centre, inv_std, values] = ops::standardise(x, others, call.eps);
    return {rounded(values * gamma + spread(operands[2])), flat(centre), flat(inv_std)};
  }
  const Array centre = spread(operands[3]);
  if (call.pass == Pass::inference) {
    const Array gain = gamma / sqrt(spread(operands[4]) + call.eps);
    return {rounded(gaps_times(x, centre, gain) + spread(operands[2]))};
  }
  const Array dy = ops::widened(operands[2]);
  const Array inv_std = spread(operands[4]);
  const Array values = gaps_times(x, centre, inv_std);
  // The values would sum to zero but for the rounding of the mean, which their own mean takes out.
  const ReduceOptions kept{.keepdims = true};
  const Array found = mean(values, others, kept);
  const Array most = abs(centre) * (x.dtype() == float32 ? 0x1p-22 : 0x1p-51) * inv_std;
  const Array drift = where(abs(found) <= most, found, 0);
  const Array dbeta = sum(dy, others, kept);
  const Array dgamma = sum(dy * values, others, kept) - where(drift == 0, 0, drift * dbeta);
  const std::int64_t count = element_count(shape, ~AxisSet().set(call.axis));
  const Array dx = gamma * inv_std * (dy - dbeta / count - (values - drift) * (dgamma / count));
  return {rounded(dx), flat(dgamma), flat(dbeta)};
}

namespace nn {

BatchNormResult batch_norm(const Array& x, const Array& gamma, const Array& beta,
                           BatchNormOptions options) {
  const ApiScope scope("batch_norm");
  const Channels channels(x, options);
  const std::vector results = channels.call(
      Pass::training, {x, channels.parameter("gamma", gamma), channels.parameter("beta", beta)});
  return {results[0], results[1], results[2]};
}

BatchNormResult batch_norm(const Array& x, const Array& gamma, const Array& beta,
                           RunningStatistics& running, BatchNormOptions options) {
  const ApiScope scope("batch_norm");
  const Channels channels(x, options);
  const double momentum = running.momentum;
  if (!(momentum >= 0) || momentum > 1)
    fail<ValueError>("momentum must be from 0 to 1, not {}", momentum);
  const auto count = static_cast<double>(channels.elements_of_each());
  if (count < 2) {
    fail<ShapeError>("a running variance needs two elements a channel, which shape {} lacks",
                     x.shape());
  }
  const auto moved = [&](const char* name, const Array& average, const Array& newest) {
    channels.parameter(name, average);
    return ((1 - momentum) * ops::widened_input(average) + momentum * newest)
        .astype(average.dtype());
  };
  BatchNormResult result = batch_norm(x, gamma, beta, options);
  // Taking eps back out of inv_std would lose a variance that is far below it.
  const Array biased = channels.variances();
  running = {moved("the running mean", running.mean, result.mean),
             moved("the running variance", running.var, biased * (count / (count - 1))), momentum};
  return result;
}

Array batch_norm_inference(const Array& x, const Array& gamma, const Array& beta, const Array& mean,
                           const Array& var, BatchNormOptions options) {
  const ApiScope scope("batch_norm_inference");
  const Channels channels(x, options);
  return channels.call(Pass::inference,
                       {x, channels.parameter("gamma", gamma), channels.parameter("beta", beta),
                        channels.parameter("mean", mean), channels.parameter("var", var)})[0];
}

BatchNormGradients batch_norm_backward(const Array& dy, const Array& x, const Array& gamma,
                                       const Array& mean, const Array& inv_std,
                                       BatchNormOptions options) {
  const ApiScope scope("batch_norm_backward");
  const Channels channels(x, options);
  ops::check_gradient(dy, x.shape());
  const std::vector results = channels.call(
      Pass::backward, {x, channels.parameter("gamma", gamma), dy.astype(x.dtype()),
                       channels.parameter("mean", mean), channels.parameter("inv_std", inv_std)});
  return {results[0], results[1], results[2]};
}

}  // namespace nn
}  // namespace sinter
