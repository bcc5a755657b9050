#include <numbers>

#include <sinter/indexing.hpp>
#include <sinter/nn.hpp>

#include "graph/shorthand.hpp"
#include "ops/core/precision.hpp"
#include "ops/core/rules.hpp"

namespace sinter::nn {
namespace {

using graph::ApiScope;
using ops::constant_rest;
using ops::product_rest;
using ops::scaling_rest;

// `formula` in float32 or wider, rounded once.
template <class Formula>
Array activate(const char* name, const Array& input, Formula formula) {
  const ApiScope scope(name);
  return formula(ops::widened_input(input)).astype(input.dtype());
}

// Likewise with the derivative `slope(x, result)`. The formula's own would be 0 at a kink that is
// only in the formula, or would cancel. Neither may depend on anything but the dtype.
template <class Formula, class Slope>
Array activate(const char* name, const Array& input, Formula formula, Slope slope) {
  const ApiScope scope(name);
  ops::require_floating(input.dtype());
  const auto whole = [=](const std::vector<Array>& in) {
    return activate(name, in[0],
                    [&](const Array& x) { return ops::with_slope(formula, slope, x); });
  };
  return graph::in_shorthand({name}, whole, {input});
}

// An infinite `x` times a slope that has fallen to 0 adds nothing.
Array gated_slope(const Array& x, const Array& gate, const Array& gate_slope) {
  return gate + ops::chain(x, gate_slope);
}

Array sigmoid_slope(const Array& x) { return sigmoid(x) * sigmoid(-x); }

// `x * gate(x)`, for a gate that tends to `exp(x)` on the left. There the gate underflows before
// the product does, so it is applied as two factors.
template <class Gate>
Array self_gated(const Array& x, Gate gate) {
  const Array far_left = x < -80;
  const Array factor = gate(where(far_left, 0.5 * x, x));
  return maximum(x, -ops::largest_finite(x.dtype())) * factor * where(far_left, factor, 1);
}

// `tanh(softplus(x))` from one exponential. It has reached 1 by 20.
Array mish_gate(const Array& x) {
  const Array growth = exp(minimum(x, 20));
  const Array excess = growth * (growth + 2);
  return excess / (excess + 2);
}

// `a * sigmoid(x)`. The sigmoid may underflow before the product does, so it is two factors.
Array times_sigmoid(const Array& a, const Array& x) {
  const Array root = exp(-0.5 * abs(x));
  const Array factor = maximum(root, copysign(1, x));  // 1 on the right.
  return a * factor / (1 + root * root) * factor;
}

// Both GELUs have fallen to zero by here, in every dtype.
constexpr double gelu_start = -40;

// On the left a GELU falls like the exponential of a large argument, which magnifies the rounding
// of that argument by hundreds. `share(left)` is how much of the result that has lost. A half type
// is too coarse to show it.
template <class Share>
Array gelu_factor(const Array& x, DType result, Share share) {
  const Array held = maximum(x, gelu_start);
  return graph::is_half(result) ? held : held * (1 + share(minimum(held, 0)));
}

// `gelu_tanh(x)` is `x * sigmoid(cubic_scale * x * (x * x + cubic_shift))`.
constexpr long double cubic_shift = 1 / 0.044715L;
constexpr long double cubic_scale =
    2 * std::numbers::sqrt2_v<long double> * std::numbers::inv_sqrtpi_v<long double> / cubic_shift;

Array cubic(const Array& x) {
  return x * (x * x + static_cast<double>(cubic_shift)) * static_cast<double>(cubic_scale);
}

// What rounding takes from `cubic(x)`.
Array cubic_rest(const Array& x) {
  constexpr auto shift = static_cast<double>(cubic_shift);
  const Array square = x * x;
  const Array sum = square + shift;
  const Array sum_rest = maximum(square, shift) - sum + minimum(square, shift) +
                         product_rest(x, x) + constant_rest(cubic_shift, x);
  return scaling_rest(x * sum, cubic_scale) +
         (product_rest(x, sum) + x * sum_rest) * static_cast<double>(cubic_scale);
}

}  // namespace

Array relu(const Array& x) {
  const ApiScope scope("relu");
  if (graph::Access::stands_in(x) && graph::is_watched(x)) return ops::lift_unary(x, relu);
  // The result tells as much as the operand, and the next layer keeps it anyway.
  const auto vjp = [](const graph::Adjoint& at) -> graph::Cotangents {
    return {where(at.results[0] <= 0, 0, at.cotangent())};
  };
  return graph::with_rule([](const Array& any) { return maximum(any, 0); }, vjp, x);
}

Array relu6(const Array& x) {
  const ApiScope scope("relu6");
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
  return activate(
      "sigmoid", x,
      [](const Array& t) {
        const Array decay = exp(-abs(t));
        return where(t < 0, decay, 1) / (1 + decay);
      },
      [](const Array& t, const Array& result) { return result * sigmoid(-t); });
}

Array log_sigmoid(const Array& x) {
  return activate("log_sigmoid", x, [](const Array& t) { return -softplus(-t); });
}

Array hard_sigmoid(const Array& x) {
  return activate("hard_sigmoid", x, [](const Array& t) { return relu6(t + 3) / 6; });
}

Array silu(const Array& x) {
  return activate(
      "silu", x, [](const Array& t) { return self_gated(t, sigmoid); },
      [](const Array& t, const Array& /*result*/) {
        return gated_slope(t, sigmoid(t), sigmoid_slope(t));
      });
}

Array hard_swish(const Array& x) {
  return activate("hard_swish", x, [](const Array& t) { return maximum(t, -3) * hard_sigmoid(t); });
}

Array softplus(const Array& x) {
  return activate(
      "softplus", x, [](const Array& t) { return relu(t) + log1p(exp(-abs(t))); },
      [](const Array& t, const Array& /*result*/) { return sigmoid(t); });
}

Array mish(const Array& x) {
  return activate(
      "mish", x, [](const Array& t) { return self_gated(t, mish_gate); },
      [](const Array& t, const Array& /*result*/) {
        const Array smooth = softplus(t);
        return gated_slope(t, tanh(smooth), 4 * sigmoid_slope(2 * smooth) * sigmoid(t));
      });
}

Array softsign(const Array& x) {
  return activate(
      "softsign", x, [](const Array& t) { return where(isinf(t), sign(t), t / (1 + abs(t))); },
      [](const Array& t, const Array& /*result*/) { return square(1 / (1 + abs(t))); });
}

Array gelu(const Array& x) {
  constexpr long double slope = -std::numbers::sqrt2_v<long double> / 2;
  // Far out, `erfc(z)` changes by `-2 * z` times itself.
  const auto share = [](const Array& t) {
    return std::numbers::sqrt2 * t * scaling_rest(t, slope);
  };
  const auto formula = [=, dtype = x.dtype()](const Array& t) {
    return 0.5 * gelu_factor(t, dtype, share) * erfc(t * static_cast<double>(slope));
  };
  return activate("gelu", x, formula, [](const Array& t, const Array& /*result*/) {
    constexpr double height = std::numbers::inv_sqrtpi / std::numbers::sqrt2;
    return gated_slope(t, 0.5 * erfc(t * static_cast<double>(slope)), height * exp(-0.5 * t * t));
  });
}

Array gelu_tanh(const Array& x) {
  const auto formula = [dtype = x.dtype()](const Array& t) {
    return times_sigmoid(gelu_factor(t, dtype, cubic_rest), cubic(t));
  };
  return activate("gelu_tanh", x, formula, [](const Array& t, const Array& /*result*/) {
    const Array steepness =
        (3 * t * t + static_cast<double>(cubic_shift)) * static_cast<double>(cubic_scale);
    return gated_slope(t, sigmoid(cubic(t)), ops::chain(sigmoid_slope(cubic(t)), steepness));
  });
}

Array glu(const Array& x, std::int64_t axis) {
  return activate("glu", x, [&](const Array& t) {
    const std::int64_t extent = t.shape(axis);
    if (extent % 2 != 0) {
      graph::fail<ShapeError>("axis {} of shape {} has no halves; give it an even extent", axis,
                              t.shape());
    }
    const auto slopes = [](const Array& a, const Array& gate, const Array& /*result*/) {
      return std::pair(sigmoid(gate), ops::chain(a, sigmoid_slope(gate)));
    };
    return ops::with_slopes(times_sigmoid, slopes, take(t, Slice{0, extent / 2}, axis),
                            take(t, Slice{extent / 2, extent}, axis));
  });
}

}  // namespace sinter::nn
