#include <algorithm>
#include <vector>

#include <sinter/indexing.hpp>
#include <sinter/joining.hpp>
#include <sinter/linalg.hpp>
#include <sinter/manipulation.hpp>
#include <sinter/statistics.hpp>

#include "graph/ops/reduction.hpp"

namespace sinter {
namespace {

using graph::fail;
using graph::Operation;

// The weights of `average`, shaped to broadcast against `a`.
Array aligned_weights(const Array& weights, const Array& a, const Axes& axes) {
  if (weights.shape() == a.shape()) return weights;
  const graph::AxisSet reduced = graph::resolve_axes(axes, a.shape().size());
  Shape listed;
  for (const std::int64_t axis : axes) listed.push_back(a.shape(axis));
  if (axes.is_all() || weights.shape() != listed) {
    fail<ShapeError>(
        "weights of shape {} need the array's shape {}, or its extents along the axes "
        "that are listed",
        weights.shape(), a.shape());
  }
  std::vector<std::ptrdiff_t> order;
  for (int axis = 0; axis < a.ndim(); ++axis) {
    const auto found = std::ranges::find_if(
        axes, [&](std::int64_t given) { return given == axis || given == axis - a.ndim(); });
    if (found != axes.end()) order.push_back(found - axes.begin());
  }
  return reshape(transpose(weights, order), graph::reduced_shape(a.shape(), ~reduced, true));
}

// A row for each variable, and a column for each observation.
Array as_variables(const Array& a, bool rowvar) {
  if (a.ndim() > 2) fail<ShapeError>("shape {} has more than two axes; reshape it", a.shape());
  if (a.ndim() < 2) return reshape(a, {1, a.size()});
  return rowvar ? a : transpose(a);
}

Array as_variables(const Array& a, const Array& b, bool rowvar) {
  const Array first = as_variables(a, rowvar);
  // As in NumPy, a second array of one row is one variable either way.
  const Array second = as_variables(b, rowvar || (b.ndim() == 2 && b.shape(0) == 1));
  if (first.shape(1) != second.shape(1)) {
    fail<ShapeError>("shapes {} and {} have {} and {} observations; give them the same number",
                     a.shape(), b.shape(), first.shape(1), second.shape(1));
  }
  return concatenate({first, second});
}

DType covariance_dtype(const Array& variables, std::optional<DType> asked) {
  if (!asked) return result_type(variables.dtype(), float64);
  if (graph::category(*asked) < graph::category(graph::mean_dtype(variables.dtype()))) {
    fail<DTypeError>("{} cannot hold the statistics of {}; ask for a dtype like {}", *asked,
                     variables.dtype(), graph::mean_dtype(variables.dtype()));
  }
  return *asked;
}

// A kernel cannot raise, so a negative weight becomes NaN.
Array observation_weights(const char* name, const Array& weights, const Array& x) {
  if (weights.shape() != Shape{x.shape(1)}) {
    fail<ShapeError>("{} has shape {}, but needs one element for each of {} observations", name,
                     weights.shape(), x.shape(1));
  }
  if (graph::is_complex(weights.dtype())) {
    fail<DTypeError>("{} must be real, not {}", name, weights.dtype());
  }
  return where(weights < 0, graph::not_a_number, weights.astype(graph::real_dtype(x.dtype())));
}

Array wide_covariance(const Array& x, const CovarianceOptions& options) {
  const auto products = [](const Array& a, const Array& b) {
    return matmul(a, transpose(conj(b)));
  };
  if (!options.fweights && !options.aweights) {
    const Array centred = x - mean(x, 1, {.keepdims = true});
    return products(centred, centred) / std::max<std::int64_t>(x.shape(1) - options.ddof, 0);
  }
  const Array one = graph::fill({x.shape(1)}, 1, graph::real_dtype(x.dtype()), x.device());
  const Array counts = observation_weights("fweights", options.fweights.value_or(one), x);
  const Array importance = observation_weights("aweights", options.aweights.value_or(one), x);
  const Array weights = where(counts == round(counts), counts, graph::not_a_number) * importance;
  const Array total = sum(weights);
  const Array freedom = total - options.ddof * (sum(weights * importance) / total);
  const Array centred = x - sum(x * weights, 1, {.keepdims = true}) / total;
  return products(centred, centred * weights) / maximum(freedom, 0);
}

Array covariance(const Array& variables, const CovarianceOptions& options) {
  const DType dtype = covariance_dtype(variables, options.dtype);
  return squeeze(wide_covariance(graph::widened(variables.astype(dtype)), options)).astype(dtype);
}

Array correlation(const Array& variables, std::optional<DType> asked) {
  const DType dtype = covariance_dtype(variables, asked);
  const Array matrix = wide_covariance(graph::widened(variables.astype(dtype)), {});
  const Array deviation = sqrt(real(diagonal(matrix)));
  // Rounding can carry a perfect correlation past 1.
  const auto normalised = [&](const Array& part) {
    return clip(part / expand_dims(deviation, 1) / deviation, -1, 1);
  };
  return squeeze(graph::on_each_part(matrix, normalised)).astype(dtype);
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

MinMaxResult minmax(const Array& a, const Axes& axes, ReduceOptions options) {
  const Operation operation("minmax");
  return {min(a, axes, options), max(a, axes, options)};
}

Array ptp(const Array& a, const Axes& axes, ReduceOptions options) {
  const Operation operation("ptp");
  return max(a, axes, options) - min(a, axes, options);
}

Array rms(const Array& a, const Axes& axes, ReduceOptions options) {
  const Operation operation("rms");
  const Array x = graph::converted(a, options);
  return graph::root_mean_square(x, axes, options.keepdims, graph::reduced_count(x, axes))
      .astype(graph::real_dtype(graph::mean_dtype(x.dtype())));
}

Array count_nonzero(const Array& a, const Axes& axes, ReduceOptions options) {
  const Operation operation("count_nonzero");
  return sum(graph::converted(a, options).astype(bool_), axes, {.keepdims = options.keepdims});
}

Array average(const Array& a, const Axes& axes, const AverageOptions& options) {
  const Operation operation("average");
  const ReduceOptions reduction{.keepdims = options.keepdims};
  if (!options.weights) return mean(a, axes, reduction);
  const DType dtype = result_type(graph::mean_dtype(a.dtype()), options.weights->dtype());
  const DType wide = graph::compute_dtype(dtype);
  const Array weights = aligned_weights(*options.weights, a, axes).astype(wide);
  return (sum(a * weights, axes, reduction) / sum(weights, axes, reduction)).astype(dtype);
}

Array cov(const Array& a, const CovarianceOptions& options) {
  const Operation operation("cov");
  return covariance(as_variables(a, options.rowvar), options);
}

Array cov(const Array& a, const Array& b, const CovarianceOptions& options) {
  const Operation operation("cov");
  return covariance(as_variables(a, b, options.rowvar), options);
}

Array corrcoef(const Array& a, CorrelationOptions options) {
  const Operation operation("corrcoef");
  return correlation(as_variables(a, options.rowvar), options.dtype);
}

Array corrcoef(const Array& a, const Array& b, CorrelationOptions options) {
  const Operation operation("corrcoef");
  return correlation(as_variables(a, b, options.rowvar), options.dtype);
}

}  // namespace sinter
