#include "graph/ops/reduction.hpp"

namespace sinter {
namespace {

using graph::AxisSet;
using graph::Combiner;
using graph::converted;
using graph::mean_dtype;
using graph::Operation;
using graph::widened;

// `if_empty` is the answer over no elements, for the reductions that have one.
Array reduce(Combiner combiner, const Array& a, const Axes& axes, bool keepdims,
             std::optional<Scalar> if_empty = {}) {
  const AxisSet reduced = graph::resolve_axes(axes, a.shape().size());
  const Shape shape = graph::reduced_shape(a.shape(), reduced, keepdims);
  const DType dtype = finds_position(combiner) ? int64 : a.dtype();
  if (graph::element_count(a.shape(), reduced) > 0) {
    return make_node(graph::Reduce{combiner, reduced}, dtype, shape, {a});
  }
  if (!if_empty) {
    graph::fail<ShapeError>(
        "shape {} has no elements along the reduced axes, so there is no answer", a.shape());
  }
  return graph::fill(shape, *if_empty, dtype, a.device());
}

Array accumulate(Combiner combiner, const Array& a, const Axes& axes, ReduceOptions options,
                 int if_empty) {
  const Array x = converted(a, options);
  const DType dtype = graph::total_dtype(x.dtype());
  return reduce(combiner, x.astype(graph::compute_dtype(dtype)), axes, options.keepdims, if_empty)
      .astype(options.dtype.value_or(dtype));
}

Array wide_variance(const Array& a, const Axes& axes, VarianceOptions options) {
  const auto spread = [&](const Array& part) {
    return reduce(Combiner::spread, part, axes, options.keepdims, 0);
  };
  const Array squares =
      graph::is_complex(a.dtype()) ? spread(real(a)) + spread(imag(a)) : spread(widened(a));
  const std::int64_t count = graph::reduced_count(a, axes);
  return squares / std::max<std::int64_t>(count - options.ddof, 0);
}

}  // namespace

Array graph::sum_of_squares(const Array& a, const Axes& axes, bool keepdims) {
  const Array squares = is_complex(a.dtype()) ? square(real(a)) + square(imag(a)) : square(a);
  return sum(squares, axes, {.keepdims = keepdims});
}

// Three sums at different scales take one sweep, where dividing by the maximum would take two.
// Of those that stay finite, the largest has lost the least to underflow.
Array graph::root_mean_square(const Array& a, const Axes& axes, bool keepdims,
                              const Operand& count) {
  const Array x = widened(a);
  const auto root = [&](const Array& y) { return sqrt(sum_of_squares(y, axes, keepdims) / count); };
  Array plain = root(x);
  if (!is_inexact(a.dtype()) || a.dtype() == float16) return plain;
  const auto rescaled = [&](double factor) {
    return root(on_each_part(x, [&](const Array& part) { return part * factor; })) / factor;
  };
  const double factor = plain.dtype() == float32 ? 0x1p96 : 0x1p600;
  const Array magnified = rescaled(factor);
  return where(isfinite(magnified), magnified, where(isfinite(plain), plain, rescaled(1 / factor)));
}

Array sum(const Array& a, const Axes& axes, ReduceOptions options) {
  const Operation operation("sum");
  return accumulate(Combiner::sum, a, axes, options, 0);
}

Array prod(const Array& a, const Axes& axes, ReduceOptions options) {
  const Operation operation("prod");
  return accumulate(Combiner::prod, a, axes, options, 1);
}

Array min(const Array& a, const Axes& axes, ReduceOptions options) {
  const Operation operation("min");
  return reduce(Combiner::min, converted(a, options), axes, options.keepdims);
}

Array max(const Array& a, const Axes& axes, ReduceOptions options) {
  const Operation operation("max");
  return reduce(Combiner::max, converted(a, options), axes, options.keepdims);
}

Array argmin(const Array& a, const Axes& axes, ReduceOptions options) {
  const Operation operation("argmin");
  return reduce(Combiner::argmin, converted(a, options), axes, options.keepdims);
}

Array argmax(const Array& a, const Axes& axes, ReduceOptions options) {
  const Operation operation("argmax");
  return reduce(Combiner::argmax, converted(a, options), axes, options.keepdims);
}

Array any(const Array& a, const Axes& axes, ReduceOptions options) {
  const Operation operation("any");
  return reduce(Combiner::max, converted(a, options).astype(bool_), axes, options.keepdims, false);
}

Array all(const Array& a, const Axes& axes, ReduceOptions options) {
  const Operation operation("all");
  return reduce(Combiner::min, converted(a, options).astype(bool_), axes, options.keepdims, true);
}

Array mean(const Array& a, const Axes& axes, ReduceOptions options) {
  const Operation operation("mean");
  const Array total = sum(widened(converted(a, options)), axes, {.keepdims = options.keepdims});
  return (total / graph::reduced_count(a, axes))
      .astype(options.dtype.value_or(mean_dtype(a.dtype())));
}

Array var(const Array& a, const Axes& axes, VarianceOptions options) {
  const Operation operation("var");
  return wide_variance(a, axes, options).astype(graph::real_dtype(mean_dtype(a.dtype())));
}

Array stddev(const Array& a, const Axes& axes, VarianceOptions options) {
  const Operation operation("stddev");
  return sqrt(wide_variance(a, axes, options)).astype(graph::real_dtype(mean_dtype(a.dtype())));
}

}  // namespace sinter
