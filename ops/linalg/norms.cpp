// Norms of vectors and of matrices.
#include <cmath>

#include <sinter/elementwise.hpp>
#include <sinter/linalg.hpp>
#include <sinter/manipulation.hpp>
#include <sinter/reduction.hpp>

#include "ops/core/precision.hpp"
#include "ops/core/rows.hpp"
#include "ops/reduce/reduction.hpp"

namespace sinter {
namespace {

using graph::ApiScope;
using graph::AxisSet;
using graph::fail;
using ops::axes_between;
using ops::rows_along;

// These three keep the axes that they reduce.

// The largest or smallest magnitude. The largest of none is 0.
Array extreme(const Array& magnitudes, std::int64_t axis, double ord) {
  if (ord < 0) return min(magnitudes, axis, {.keepdims = true});
  return ops::reduce(graph::Combiner::max, magnitudes, axis, true, 0);
}

Array euclidean_norm(const Array& a, const Axes& axes) {
  return ops::root_mean_square(a, axes, true, std::nullopt);
}

// Powers beyond 1 widen the range, so they are taken of ratios to the magnitude that counts most.
Array power_norm(const Array& magnitudes, std::int64_t axis, double ord) {
  const auto plain = [&](const Array& bases) {
    return pow(sum(pow(bases, ord), axis, {.keepdims = true}), 1 / ord);
  };
  if ((ord > -1 && ord <= 1) || (ord < 0 && ops::reduced_count(magnitudes, axis) == 0))
    return plain(magnitudes);
  const Array chief = extreme(magnitudes, axis, ord);
  return where(isfinite(chief) && chief != 0, chief * plain(magnitudes / chief), chief);
}

Array ordered_norm(const Array& a, const Shape& axes, double ord) {
  const Array x = ops::widened(a);
  const auto total = [&](const Array& terms, std::int64_t axis) {
    return sum(terms, axis, {.keepdims = true});
  };
  if (std::isnan(ord)) fail<ValueError>("the order is NaN");
  if (axes.size() == 1) {
    if (std::isinf(ord)) return extreme(abs(x), axes[0], ord);
    if (ord == 0) return total(x != 0, axes[0]);
    if (ord == 2) return euclidean_norm(a, axes);
    return power_norm(abs(x), axes[0], ord);
  }
  if (std::abs(ord) == 1) return extreme(total(abs(x), axes[0]), axes[1], ord);
  if (std::isinf(ord)) return extreme(total(abs(x), axes[1]), axes[0], ord);
  if (std::abs(ord) == 2) {
    const Array values = linalg::svdvals(moveaxis(x, axes, {-2, -1}));
    return moveaxis(expand_dims(extreme(values, -1, ord), -1), {-2, -1}, axes);
  }
  fail<ValueError>("a matrix has no norm of order {}; for norms of vectors give one axis", ord);
}

}  // namespace

Array norm(const Array& a, const NormOptions& options) {
  const ApiScope scope("norm");
  const Shape axes = options.axes.is_all() ? axes_between(0, a.ndim()) : Shape(options.axes);
  graph::resolve_axes(axes, static_cast<std::size_t>(a.ndim()));  // Refuses an axis listed twice.
  if ((options.ord || !options.axes.is_all()) && axes.size() != 1 && axes.size() != 2) {
    fail<ShapeError>("{} axes of shape {} make neither vectors nor matrices; give one axis or two",
                     axes.size(), a.shape());
  }
  const DType dtype = ops::mean_dtype(a.dtype());
  const Array norms = options.ord ? ordered_norm(a, axes, *options.ord) : euclidean_norm(a, axes);
  return (options.keepdims ? norms : ops::without_kept(norms, axes))
      .astype(graph::real_dtype(dtype));
}

Array linalg::vector_norm(const Array& a, const NormOptions& options) {
  const ApiScope scope("vector_norm");
  const Shape axes = options.axes.is_all() ? axes_between(0, a.ndim()) : Shape(options.axes);
  if (axes.size() == 1) return norm(a, {options.ord, axes, options.keepdims});
  const AxisSet reduced = graph::resolve_axes(axes, a.shape().size());
  return reshape(norm(rows_along(a, axes), {.ord = options.ord, .axes = 1}),
                 graph::reduced_shape(a.shape(), reduced, options.keepdims));
}

Array linalg::matrix_norm(const Array& a, const MatrixNormOptions& options) {
  const ApiScope scope("matrix_norm");
  if (a.ndim() < 2) fail<ShapeError>("shape {} holds no matrix", a.shape());
  if (!options.nuclear) return norm(a, {options.ord, {-2, -1}, options.keepdims});
  if (options.ord) fail<ValueError>("give either an order or nuclear, not both");
  const Array totals =
      sum(svdvals(ops::widened(a)), -1).astype(graph::real_dtype(ops::mean_dtype(a.dtype())));
  return options.keepdims ? expand_dims(totals, {-2, -1}) : totals;
}

}  // namespace sinter
