#include <cmath>
#include <numbers>

#include <sinter/elementwise.hpp>
#include <sinter/manipulation.hpp>
#include <sinter/nn.hpp>
#include <sinter/reduction.hpp>

#include "graph/ops/batch_norm.hpp"
#include "graph/ops/map.hpp"

namespace sinter {
namespace {

using graph::fail;
using graph::Operation;

Array widened(const Array& x) {
  if (graph::category(x.dtype()) != graph::Category::floating) {
    fail<DTypeError>("needs real floating-point input, not {}; convert with astype", x.dtype());
  }
  return x.astype(graph::compute_dtype(x.dtype()));
}

// A scale or shift, with one element for each position along `axis` of `wide`, in its dtype.
Array parameter(const char* name, const Array& values, const Array& wide, std::size_t axis) {
  const Shape expected{wide.shape()[axis]};
  if (values.shape() != expected) {
    fail<ShapeError>("{} has shape {}, but axis {} of shape {} needs {}", name, values.shape(),
                     axis, wide.shape(), expected);
  }
  if (graph::is_complex(values.dtype())) {
    fail<DTypeError>("{} must be real, not {}", name, values.dtype());
  }
  return values.astype(wide.dtype());
}

void check_eps(double eps) {
  if (!(eps >= 0)) fail<ValueError>("eps must be zero or more, not {}", eps);
}

struct Standardised {
  Array mean, inv_std, values;
};

Standardised standardise(const Array& x, const Axes& axes, double eps) {
  const Array centre = mean(x, axes, {.keepdims = true});
  const Array inv_std = 1 / sqrt(var(x, axes, {.keepdims = true}) + eps);
  return {centre, inv_std, (x - centre) * inv_std};
}

}  // namespace

nn::BatchNormResult graph::decompose(const BatchNorm& norm, const Array& x, const Array& gamma,
                                     const Array& beta) {
  const Operation operation("batch_norm");
  std::vector<std::size_t> others;
  for (std::size_t axis = 0; axis < x.shape().size(); ++axis) {
    if (axis != norm.axis) others.push_back(axis);
  }
  const auto [centre, inv_std, values] = standardise(widened(x), others, norm.eps);
  const Array y = values * reshape(gamma, centre.shape()) + reshape(beta, centre.shape());
  return {y.astype(x.dtype()), reshape(centre, gamma.shape()), reshape(inv_std, gamma.shape())};
}

namespace nn {

Array relu(const Array& x) {
  const Operation operation("relu");
  return maximum(x, 0);
}

Array gelu(const Array& x) {
  const Operation operation("gelu");
  const Array wide = widened(x);
  return (0.5 * wide * (1 + erf(wide * (std::numbers::sqrt2 / 2)))).astype(x.dtype());
}

Array gelu_tanh(const Array& x) {
  const Operation operation("gelu_tanh");
  const Array wide = widened(x);
  const Array inner = std::sqrt(2 / std::numbers::pi) * (wide + 0.044715 * pow(wide, 3));
  return (0.5 * wide * (1 + tanh(inner))).astype(x.dtype());
}

Array softmax(const Array& x, std::int64_t axis) {
  const Operation operation("softmax");
  const Array wide = widened(x);
  if (x.shape(axis) == 0) return x;
  const Array weights = exp(wide - max(wide, axis, {.keepdims = true}));
  return (weights / sum(weights, axis, {.keepdims = true})).astype(x.dtype());
}

Array logsumexp(const Array& x, std::int64_t axis, ReduceOptions options) {
  const Operation operation("logsumexp");
  const Array wide = widened(x);
  if (x.shape(axis) == 0) return log(sum(x, axis, options));
  const Array kept = max(wide, axis, {.keepdims = true});
  const Array total = sum(exp(wide - kept), axis, options);
  const Array top = reshape(kept, total.shape());
  return where(isinf(top), top, top + log(total)).astype(x.dtype());
}

Array layer_norm(const Array& x, const Array& gamma, const Array& beta, LayerNormOptions options) {
  const Operation operation("layer_norm");
  const Array wide = widened(x);
  const std::size_t axis = graph::resolve_axis(-1, x.shape().size());
  const Array scale = parameter("gamma", gamma, wide, axis);
  const Array shift = parameter("beta", beta, wide, axis);
  check_eps(options.eps);
  return (standardise(wide, axis, options.eps).values * scale + shift).astype(x.dtype());
}

BatchNormResult batch_norm(const Array& x, const Array& gamma, const Array& beta,
                           BatchNormOptions options) {
  const Operation operation("batch_norm");
  const Array wide = widened(x);
  if (x.ndim() < 2) fail<ShapeError>("shape {} needs a batch axis and a channel axis", x.shape());
  const graph::BatchNorm norm{options.eps, graph::resolve_axis(options.axis, x.shape().size())};
  const Array scale = parameter("gamma", gamma, wide, norm.axis);
  const Array shift = parameter("beta", beta, wide, norm.axis);
  check_eps(options.eps);
  if (x.size() == 0) return decompose(norm, x, scale, shift);
  const Array call = make_node(norm, x.dtype(), x.shape(), {x, scale, shift});
  const auto result = [&](int index, const Array& like) {
    return make_node(graph::Result{index}, like.dtype(), like.shape(), {call});
  };
  return {result(norm.y, x), result(norm.mean, scale), result(norm.inv_std, scale)};
}

}  // namespace nn
}  // namespace sinter
