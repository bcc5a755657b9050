#include <cmath>

#include <sinter/elementwise.hpp>
#include <sinter/manipulation.hpp>
#include <sinter/nn.hpp>
#include <sinter/reduction.hpp>

#include "graph/shorthand.hpp"
#include "ops/core/lookup.hpp"
#include "ops/core/rules.hpp"
#include "ops/core/selection.hpp"
#include "ops/nn/layers.hpp"
#include "ops/reduce/variance.hpp"

namespace sinter {
namespace {

using graph::Adjoint;
using graph::ApiScope;
using graph::Cotangents;
using graph::fail;
using ops::standardise;
using ops::widened_input;

// `log_softmax(x)` is `(x - top) - log_total`. Adding the two first would round a small answer
// to the precision of a large `x`.
struct Normaliser {
  Array top, log_total;
};

// Only their sum matters, so `top` counts as a constant.
Normaliser normaliser(const Array& x, const Axes& axes) {
  const auto forward = [axes](const std::vector<Array>& in) {
    const Array top = max(in[0], axes, {.keepdims = true});
    return std::vector{top, log1p(ops::reduce(graph::Combiner::excess, in[0] - top, axes, true))};
  };
  const auto vjp = [](const Adjoint& at) -> Cotangents {
    // These are the exponentials that the total was made of, so a kernel may still have them.
    return {ops::chain(ops::chain(at.cotangent(1), exp(-at.results[1])),
                       exp(at.operands[0] - at.results[0]))};
  };
  const std::vector both = graph::with_rule(forward, vjp, std::vector{x});
  return {both[0], both[1]};
}

// The element of each line at its label. A comparison puts its cotangent in place with no write.
Array at_labels(const Array& x, const Array& labels, std::int64_t axis) {
  const auto forward = [axis](const Array& lines, const Array& places) {
    return ops::read(lines, ops::select_along_axis(lines, places, axis, ops::Negatives::refused));
  };
  const auto vjp = [axis](const Adjoint& at) -> Cotangents {
    const Shape& shape = at.operands[0].shape();
    const std::size_t along = graph::resolve_axis(axis, shape.size());
    const DType narrow = shape[along] <= INT32_MAX ? int32 : int64;
    const Array classes =
        ops::positions_up_to(shape[along], at.operands[0].device()).astype(narrow);
    const Array places =
        ops::checked_indices(at.operands[1], shape, along, ops::Negatives::refused).astype(narrow);
    return {where(ops::with_trailing_axes(classes, shape.size() - 1 - along) == places,
                  at.cotangent(), 0)};
  };
  return graph::with_rule(forward, vjp, x, expand_dims(labels, axis));
}

// The losses keep the class axis, with extent 1.
Array loss_at_labels(const Array& x, const Array& labels, std::int64_t axis, double smoothing) {
  const Array picked = at_labels(x, labels, axis);
  const auto [top, log_total] = normaliser(x, axis);
  if (smoothing == 0) return (top - picked) + log_total;
  return (1 - smoothing) * (top - picked) + smoothing * mean(top - x, axis, {.keepdims = true}) +
         log_total;
}

Array loss_at_probabilities(const Array& x, const Array& probabilities, std::int64_t axis,
                            double smoothing) {
  const Array shares = (1 - smoothing) * probabilities.astype(x.dtype()) +
                       smoothing / static_cast<double>(x.shape(axis));
  // A class that is masked with −infinity costs nothing while it has no share.
  return sum(ops::chain(shares, -nn::log_softmax(x, axis)), axis, {.keepdims = true});
}

void check_labels(const Array& labels, const Array& logits,
                  const nn::CrossEntropyOptions& options) {
  const graph::Category kind = graph::category(labels.dtype());
  if (kind != graph::Category::integer && kind != graph::Category::floating) {
    fail<DTypeError>("labels must be integers or probabilities, not {}; convert with astype",
                     labels.dtype());
  }
  const bool are_probabilities = kind == graph::Category::floating;
  const graph::AxisSet classes = graph::resolve_axes(options.axis, logits.shape().size());
  const Shape expected =
      are_probabilities ? logits.shape() : graph::reduced_shape(logits.shape(), classes, false);
  if (labels.shape() != expected) {
    fail<ShapeError>(
        "{} labels have shape {}, but logits of shape {} with classes on axis {} need {}",
        labels.dtype(), labels.shape(), logits.shape(), options.axis, expected);
  }
  if (are_probabilities && options.ignore_index) {
    fail<ValueError>("ignore_index needs integer labels, not probabilities of {}", labels.dtype());
  }
}

void check_norm(const Array& x, const Array& gamma, double eps) {
  ops::require_floating(x.dtype());
  ops::check_parameter("gamma", gamma, x, graph::resolve_axis(-1, x.shape().size()));
  ops::check_eps(eps);
}

}  // namespace

namespace nn {

Array softmax(const Array& x, std::int64_t axis) {
  const ApiScope scope("softmax");
  const Array wide = widened_input(x);
  if (x.shape(axis) == 0) return x;
  const auto forward = [axis](const Array& logits) {
    const Array weights = exp(logits - max(logits, axis, {.keepdims = true}));
    return weights / sum(weights, axis, {.keepdims = true});
  };
  const auto vjp = [axis](const Adjoint& at) -> Cotangents {
    const Array &p = at.results[0], g = at.cotangent();
    return {ops::chain(p, g - sum(ops::chain(g, p), axis, {.keepdims = true}))};
  };
  return graph::with_rule(forward, vjp, wide).astype(x.dtype());
}

Array log_softmax(const Array& x, std::int64_t axis) {
  const ApiScope scope("log_softmax");
  const Array wide = widened_input(x);
  if (x.shape(axis) == 0) return x;
  const auto [top, log_total] = normaliser(wide, axis);
  return ((wide - top) - log_total).astype(x.dtype());
}

Array logsumexp(const Array& x, std::int64_t axis, ReduceOptions options) {
  return logsumexp(x, Axes(axis), options);
}

Array logsumexp(const Array& x, const Axes& axes, ReduceOptions options) {
  const ApiScope scope("logsumexp");
  const Array input = ops::converted(x, options);
  const Array wide = widened_input(input);
  if (ops::reduced_count(x, axes) == 0) return log(sum(input, axes, options));
  const auto [top, log_total] = normaliser(wide, axes);
  const graph::AxisSet reduced = graph::resolve_axes(axes, x.shape().size());
  return reshape(where(isinf(top), top, top + log_total).astype(input.dtype()),
                 graph::reduced_shape(x.shape(), reduced, options.keepdims));
}

Array cross_entropy(const Array& logits, const Array& labels, const CrossEntropyOptions& options) {
  const ApiScope scope("cross_entropy");
  const auto [axis, reduction, smoothing, ignored] = options;
  const Array x = widened_input(logits);
  check_labels(labels, logits, options);
  if (!(smoothing >= 0) || smoothing > 1) {
    fail<ValueError>("label_smoothing must be from 0 to 1, not {}", smoothing);
  }
  if (x.shape(axis) == 0) fail<ShapeError>("axis {} of shape {} has no classes", axis, x.shape());

  Array losses =
      squeeze(graph::is_inexact(labels.dtype())
                  ? loss_at_probabilities(x, labels, axis, smoothing)
                  : loss_at_labels(x, ignored ? where(labels == *ignored, 0, labels) : labels, axis,
                                   smoothing),
              axis);
  if (ignored) losses = where(labels == *ignored, 0, losses);
  if (reduction == Reduction::sum) losses = sum(losses);
  if (reduction == Reduction::mean) {
    losses = ignored ? ops::sum_divided(losses, all_axes, false,
                                        sum(labels != *ignored).astype(x.dtype()))
                     : mean(losses);
  }
  return losses.astype(logits.dtype());
}

Array layer_norm(const Array& x, const Array& gamma, const Array& beta, LayerNormOptions options) {
  const ApiScope scope("layer_norm");
  check_norm(x, gamma, options.eps);
  ops::check_parameter("beta", beta, x, x.shape().size() - 1);
  const auto formula = [eps = options.eps](const std::vector<Array>& in) {
    const auto affine = [](const Array& values, const Array& gain, const Array& offset) {
      return values * gain + offset;
    };
    // A NaN spreads along its row anyway, so the products need not test for zeros.
    const auto vjp = [](const Adjoint& at) -> Cotangents {
      const Array g = at.cotangent();
      return {g * at.operands[1], g * at.operands[0], g};
    };
    const Array values = standardise(widened_input(in[0]), -1, eps).values;
    return graph::with_rule(affine, vjp, values, in[1].astype(values.dtype()),
                            in[2].astype(values.dtype()))
        .astype(in[0].dtype());
  };
  return graph::in_shorthand({"layer_norm", options.eps, true}, formula, {x, gamma, beta});
}

Array rms_norm(const Array& x, const Array& gamma, RmsNormOptions options) {
  const ApiScope scope("rms_norm");
  check_norm(x, gamma, options.eps);
  const auto formula = [eps = options.eps](const std::vector<Array>& in) {
    const Array wide = widened_input(in[0]);
    const Array size = ops::root_mean_square(in[0], -1, true, wide.shape(-1));
    return (wide / hypot(size, std::sqrt(eps)) * in[1].astype(wide.dtype())).astype(in[0].dtype());
  };
  return graph::in_shorthand({"rms_norm", options.eps, true}, formula, {x, gamma});
}

}  // namespace nn
}  // namespace sinter
