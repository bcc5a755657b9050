// Covariance and correlation matrices.

#include <algorithm>

#include <sinter/indexing.hpp>
#include <sinter/joining.hpp>
#include <sinter/linalg.hpp>
#include <sinter/manipulation.hpp>
#include <sinter/reduction.hpp>
#include <sinter/statistics.hpp>

#include "ops/core/require.hpp"
#include "ops/reduce/variance.hpp"

namespace sinter {
namespace {

using graph::ApiScope;
using graph::fail;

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
  if (graph::category(*asked) < graph::category(ops::mean_dtype(variables.dtype()))) {
    fail<DTypeError>("{} cannot hold the statistics of {}; ask for a dtype like {}", *asked,
                     variables.dtype(), ops::mean_dtype(variables.dtype()));
  }
  return *asked;
}

Array observation_weights(const char* name, const Array& weights, const Array& x) {
  if (weights.shape() != Shape{x.shape(1)}) {
    fail<ShapeError>("{} has shape {}, but needs one element for each of {} observations", name,
                     weights.shape(), x.shape(1));
  }
  if (graph::is_complex(weights.dtype())) {
    fail<DTypeError>("{} must be real, not {}", name, weights.dtype());
  }
  return ops::require(!(weights < 0), "a weight is negative",
                      weights.astype(graph::real_dtype(x.dtype())));
}

// The second mean takes out what the rounding of the first has left.
template <class Mean>
Array centred(const Array& x, Mean mean_of) {
  const Array deviations = x - mean_of(x);
  return deviations - mean_of(deviations);
}

// The covariances of variables whose elements are small enough to multiply.
Array covariance_in_units(const Array& x, const CovarianceOptions& options) {
  const double ddof = ops::checked_ddof(options.ddof);
  const auto products = [](const Array& a, const Array& b) {
    return matmul(a, transpose(conj(b)));
  };
  if (!options.fweights && !options.aweights) {
    const Array deviations =
        centred(x, [](const Array& a) { return mean(a, 1, {.keepdims = true}); });
    return products(deviations, deviations) / std::max(static_cast<double>(x.shape(1)) - ddof, 0.0);
  }
  const Array one = ops::fill({x.shape(1)}, 1, graph::real_dtype(x.dtype()), x.device());
  const Array counts = observation_weights("fweights", options.fweights.value_or(one), x);
  Array importance = observation_weights("aweights", options.aweights.value_or(one), x);
  importance /= ops::unit_along(importance, 0);
  const Array weights =
      ops::require(counts == round(counts), "a count in fweights is not whole", counts) *
      importance;
  const Array total = ops::require(sum(weights) != 0, "the weights sum to zero", sum(weights));
  const Array freedom = total - ddof * (sum(weights * importance) / total);
  const Array deviations =
      centred(x, [&](const Array& a) { return sum(a * weights, 1, {.keepdims = true}) / total; });
  return products(deviations, deviations * weights) / maximum(freedom, 0);
}

// The variables in the dtype of their arithmetic.
Array widened_as(DType dtype, const Array& variables) {
  if (graph::is_inexact(variables.dtype())) return ops::widened(variables.astype(dtype));
  return ops::widened_without_offset(variables, 1).astype(graph::compute_dtype(dtype));
}

// An observation that has no weight may be a huge fill value, which must not set the unit.
Array without_weightless(Array x, const CovarianceOptions& options) {
  for (const std::optional<Array>& weights : {options.fweights, options.aweights}) {
    if (weights && weights->shape() == Shape{x.shape(1)})
      x = where(*weights == 0 && isfinite(x), 0, x);
  }
  return x;
}

Array covariance(const Array& variables, const CovarianceOptions& options) {
  const DType dtype = covariance_dtype(variables, options.dtype);
  const Array x = without_weightless(widened_as(dtype, variables), options);
  const Array units = ops::unit_along(x, 1);
  const Array powers = frexp(units).exponent - 1;
  const auto restored = [&](const Array& part) { return ldexp(part, powers + transpose(powers)); };
  return squeeze(
             ops::on_each_part(covariance_in_units(ops::scaled(x, 1 / units), options), restored))
      .astype(dtype);
}

Array correlation(const Array& variables, std::optional<DType> asked) {
  const DType dtype = covariance_dtype(variables, asked);
  const Array x = widened_as(dtype, variables);
  const Array matrix = covariance_in_units(ops::scaled(x, 1 / ops::unit_along(x, 1)), {});
  const Array deviation = sqrt(real(diagonal(matrix)));
  // Rounding can carry a perfect correlation past 1.
  const auto normalised = [&](const Array& part) {
    return clip(part / expand_dims(deviation, 1) / deviation, -1, 1);
  };
  return squeeze(ops::on_each_part(matrix, normalised)).astype(dtype);
}

}  // namespace

Array cov(const Array& a, const CovarianceOptions& options) {
  const ApiScope scope("cov");
  return covariance(as_variables(a, options.rowvar), options);
}

Array cov(const Array& a, const Array& b, const CovarianceOptions& options) {
  const ApiScope scope("cov");
  return covariance(as_variables(a, b, options.rowvar), options);
}

Array corrcoef(const Array& a, CorrelationOptions options) {
  const ApiScope scope("corrcoef");
  return correlation(as_variables(a, options.rowvar), options.dtype);
}

Array corrcoef(const Array& a, const Array& b, CorrelationOptions options) {
  const ApiScope scope("corrcoef");
  return correlation(as_variables(a, b, options.rowvar), options.dtype);
}

}  // namespace sinter
