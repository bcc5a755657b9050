#include <sinter/elementwise.hpp>
#include <sinter/reduction.hpp>

#include "graph/ops/map.hpp"

namespace sinter {
namespace {

using graph::AxisSet;
using graph::Combiner;
using graph::Operation;

AxisSet resolve(const Array& a, const Axes& axes) {
  return graph::resolve_axes(axes, a.shape().size());
}

// `if_empty` is the answer over no elements, for the reductions that have one.
Array reduce(Combiner combiner, const Array& a, const Axes& axes, bool keepdims,
             std::optional<Scalar> if_empty = {}) {
  const AxisSet reduced = resolve(a, axes);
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

Array accumulate(Combiner combiner, const Array& a, const Axes& axes, bool keepdims, int if_empty) {
  const DType dtype = graph::total_dtype(a.dtype());
  return reduce(combiner, a.astype(graph::compute_dtype(dtype)), axes, keepdims, if_empty)
      .astype(dtype);
}

DType statistic_dtype(const Array& a) { return graph::is_inexact(a.dtype()) ? a.dtype() : float64; }

Array widened(const Array& a) { return a.astype(graph::compute_dtype(statistic_dtype(a))); }

Array wide_variance(const Array& a, const Axes& axes, VarianceOptions options) {
  const auto spread = [&](const Array& part) {
    return reduce(Combiner::spread, part, axes, options.keepdims, 0);
  };
  const Array squares =
      graph::is_complex(a.dtype()) ? spread(real(a)) + spread(imag(a)) : spread(widened(a));
  const std::int64_t count = graph::element_count(a.shape(), resolve(a, axes));
  return squares / std::max<std::int64_t>(count - options.ddof, 0);
}

}  // namespace

Array sum(const Array& a, const Axes& axes, ReduceOptions options) {
  const Operation operation("sum");
  return accumulate(Combiner::sum, a, axes, options.keepdims, 0);
}

Array prod(const Array& a, const Axes& axes, ReduceOptions options) {
  const Operation operation("prod");
  return accumulate(Combiner::prod, a, axes, options.keepdims, 1);
}

Array min(const Array& a, const Axes& axes, ReduceOptions options) {
  const Operation operation("min");
  return reduce(Combiner::min, a, axes, options.keepdims);
}

Array max(const Array& a, const Axes& axes, ReduceOptions options) {
  const Operation operation("max");
  return reduce(Combiner::max, a, axes, options.keepdims);
}

Array argmin(const Array& a, const Axes& axes, ReduceOptions options) {
  const Operation operation("argmin");
  return reduce(Combiner::argmin, a, axes, options.keepdims);
}

Array argmax(const Array& a, const Axes& axes, ReduceOptions options) {
  const Operation operation("argmax");
  return reduce(Combiner::argmax, a, axes, options.keepdims);
}

Array any(const Array& a, const Axes& axes, ReduceOptions options) {
  const Operation operation("any");
  return reduce(Combiner::max, a.astype(bool_), axes, options.keepdims, false);
}

Array all(const Array& a, const Axes& axes, ReduceOptions options) {
  const Operation operation("all");
  return reduce(Combiner::min, a.astype(bool_), axes, options.keepdims, true);
}

Array mean(const Array& a, const Axes& axes, ReduceOptions options) {
  const Operation operation("mean");
  const std::int64_t count = graph::element_count(a.shape(), resolve(a, axes));
  return (sum(widened(a), axes, options) / count).astype(statistic_dtype(a));
}

Array var(const Array& a, const Axes& axes, VarianceOptions options) {
  const Operation operation("var");
  return wide_variance(a, axes, options).astype(graph::real_dtype(statistic_dtype(a)));
}

Array stddev(const Array& a, const Axes& axes, VarianceOptions options) {
  const Operation operation("stddev");
  return sqrt(wide_variance(a, axes, options)).astype(graph::real_dtype(statistic_dtype(a)));
}

}  // namespace sinter
