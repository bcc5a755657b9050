#include <cmath>
#include <numbers>

#include <sinter/indexing.hpp>
#include <sinter/nn.hpp>

#include "graph/ops/precision.hpp"

namespace sinter::nn {
namespace {

using graph::Operation;

// `formula` in float32 or wider, rounded once.
template <class Formula>
Array activate(const char* name, const Array& input, Formula formula) {
  const Operation operation(name);
  return formula(graph::widened_input(input)).astype(input.dtype());
}

// `x * gate(x)`, for a gate that tends to `exp(x)` on the left. There the gate underflows before
// the product does, so it is applied as two factors.
template <class Gate>
Array self_gated(const Array& x, Gate gate) {
  const Array far_left = x < -80;
  const Array factor = gate(where(far_left, 0.5 * x, x));
  return maximum(x, -graph::largest_finite(x.dtype())) * factor * where(far_left, factor, 1);
}

// `tanh(softplus(x))` from one exponential. It has reached 1 by 20.
Array mish_gate(const Array& x) {
  const Array growth = exp(minimum(x, 20));
  const Array excess = growth * (growth + 2);
  return excess / (excess + 2);
}

}  // namespace

Array relu(const Array& x) {
  const Operation operation("relu");
  return maximum(x, 0);
}

Array relu6(const Array& x) {
  const Operation operation("relu6");
  return clip(x, 0, 6);
}

Array leaky_relu(const Array& x, double negative_slope) {
  return activate("leaky_relu", x, [&](const Array& t) {
    // Zero times −infinity would be NaN.
    return negative_slope == 0 ? relu(t) : where(t < 0, negative_slope * t, t);
  });
}

Array elu(const Array& x, double alpha) {
  return activate("elu", x, [&](const Array& t) { return where(t > 0, t, alpha * expm1(t)); });
}

Array selu(const Array& x) {
  constexpr double scale = 1.0507009873554805;
  constexpr double alpha = 1.6732632423543772;
  return activate("selu", x, [&](const Array& t) { return scale * elu(t, alpha); });
}

Array sigmoid(const Array& x) {
  return activate("sigmoid", x, [](const Array& t) {
    const Array decay = exp(-abs(t));
    return where(t < 0, decay, 1) / (1 + decay);
  });
}

Array log_sigmoid(const Array& x) {
  return activate("log_sigmoid", x, [](const Array& t) { return -softplus(-t); });
}

Array hard_sigmoid(const Array& x) {
  return activate("hard_sigmoid", x, [](const Array& t) { return relu6(t + 3) / 6; });
}

Array silu(const Array& x) {
  return activate("silu", x, [](const Array& t) { return self_gated(t, sigmoid); });
}

Array hard_swish(const Array& x) {
  return activate("hard_swish", x, [](const Array& t) { return maximum(t, -3) * hard_sigmoid(t); });
}

Array softplus(const Array& x) {
  return activate("softplus", x, [](const Array& t) { return relu(t) + log1p(exp(-abs(t))); });
}

Array mish(const Array& x) {
  return activate("mish", x, [](const Array& t) { return self_gated(t, mish_gate); });
}

Array softsign(const Array& x) {
  return activate("softsign", x,
                  [](const Array& t) { return where(isinf(t), sign(t), t / (1 + abs(t))); });
}

Array gelu(const Array& x) {
  return activate(
      "gelu", x, [](const Array& t) { return 0.5 * t * (1 + erf(t * (std::numbers::sqrt2 / 2))); });
}

Array gelu_tanh(const Array& x) {
  return activate("gelu_tanh", x, [](const Array& t) {
    const Array inner = std::sqrt(2 / std::numbers::pi) * (t + 0.044715 * pow(t, 3));
    return 0.5 * t * (1 + tanh(inner));
  });
}

Array glu(const Array& x, std::int64_t axis) {
  return activate("glu", x, [&](const Array& t) {
    const std::int64_t extent = t.shape(axis);
    if (extent % 2 != 0) {
      graph::fail<ShapeError>("axis {} of shape {} has no halves; give it an even extent", axis,
                              t.shape());
    }
    return take(t, Slice{0, extent / 2}, axis) * sigmoid(take(t, Slice{extent / 2, extent}, axis));
  });
}

}  // namespace sinter::nn
