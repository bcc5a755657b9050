// Covariance and correlation matrices.

#include <algorithm>

#include <sinter/indexing.hpp>
#include <sinter/joining.hpp>
#include <sinter/linalg.hpp>
#include <sinter/manipulation.hpp>
#include <sinter/reduction.hpp>
#include <sinter/statistics.hpp>

#include "graph/ops/precision.hpp"

namespace sinter {
namespace {

using graph::fail;
using graph::Operation;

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
