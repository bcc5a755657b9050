#include <cmath>

#include <sinter/dtype_info.hpp>
#include <sinter/indexing.hpp>
#include <sinter/linalg.hpp>
#include <sinter/manipulation.hpp>
#include <sinter/random.hpp>
#include <sinter/reduction.hpp>

#include "ops/core/precision.hpp"
#include "ops/core/require.hpp"
#include "ops/core/rules.hpp"
#include "ops/random/next_stream.hpp"
#include "ops/random/parameters.hpp"

namespace sinter::random {
namespace {

// The symmetric square root, with negative eigenvalues and those that are only rounding taken as 0.
// Unlike the eigenvectors, it is unique, and so the same on every device.
Array square_root(const Array& matrices) {
  const auto roots_of = [](const Array& any) {
    const auto [values, vectors] = linalg::eigh(any);
    const double rounding = 4 * static_cast<double>(any.shape(-1)) * finfo(float64).eps;
    const Array is_real = values > rounding * max(values, -1, {.keepdims = true});
    return std::pair(expand_dims(sqrt(where(is_real, values, 0)), -2), vectors);
  };
  const auto forward = [=](const Array& any) {
    const auto [roots, vectors] = roots_of(any);
    return matmul(vectors * roots, matrix_transpose(vectors));
  };
  // The root is smooth where eigenvalues repeat, though the eigenvectors are not.
  const auto vjp = [=](const graph::Adjoint& at) -> graph::Cotangents {
    const auto [roots, vectors] = roots_of(at.operands[0]);
    const Array back = matrix_transpose(vectors),
                turned = matmul(back, matmul(at.cotangent(), vectors));
    const Array whole =
        matmul(vectors, matmul(ops::chain(turned, 1 / (roots + matrix_transpose(roots))), back));
    return {0.5 * (whole + matrix_transpose(whole))};
  };
  return graph::with_rule(forward, vjp, matrices);
}

// A float64 `f` whose transpose times itself is `cov`.
Array checked_factor(const Array& cov) {
  const Array wide = cov.astype(float64);
  // Beside a large variance a small one would be lost, so it is the correlations that are factored.
  const Array deviations = expand_dims(sqrt(maximum(diagonal(wide, 0, -2, -1), 0)), -2);
  const Array correlations = wide / deviations / matrix_transpose(deviations);
  const Array factor =
      square_root(where(isfinite(correlations), clip(correlations, -1, 1), 0)) * deviations;

  // This one test finds whatever the factor has left out.
  const Array error = abs(matmul(matrix_transpose(factor), factor) - wide);
  const double eps = finfo(ops::mean_dtype(cov.dtype())).eps;
  const Array allowed =
      std::sqrt(eps) * deviations * matrix_transpose(deviations) +
      16 * static_cast<double>(cov.shape(-1)) * eps * max(abs(wide), {-2, -1}, {.keepdims = true});
  return ops::require(error <= allowed && isfinite(wide),
                      "cov is not finite, symmetric and positive semi-definite", factor);
}

}  // namespace

Array Generator::multivariate_normal(const Array& mean, const Array& cov, const Shape& shape,
                                     DType dtype) {
  const graph::ApiScope scope("multivariate_normal");
  ops::require_real_draw(dtype);
  graph::require_same_device(mean, ops::real_only(cov));
  if (mean.ndim() < 1 || cov.ndim() < 2 || cov.shape(-1) != mean.shape(-1) ||
      cov.shape(-2) != mean.shape(-1)) {
    graph::fail<ShapeError>(
        "needs a mean of shape (..., k) and a cov of (..., k, k), not {} and {}", mean.shape(),
        cov.shape());
  }
  if (graph::try_broadcast(graph::batch_of(cov.shape()), shape) != shape) {
    graph::fail<ShapeError>("the batch of a cov of shape {} does not broadcast to {}", cov.shape(),
                            shape);
  }
  const Shape whole = ops::with_last_axis(shape, mean.shape(-1));
  const Array centre = ops::checked_parameter(mean, {"mean is not finite"}, whole, mean.device());
  const Array normal = ops::standard_normal(ops::next_of(counter_, mean.device()), whole, dtype);
  if (normal.size() == 0) return advanced_past(normal.astype(dtype));

  const Array factor = checked_factor(cov).astype(normal.dtype());
  const Array spread = cov.ndim() == 2 ? matmul(normal, factor)
                                       : squeeze(matmul(expand_dims(normal, -2), factor), -2);
  return advanced_past((centre.astype(normal.dtype()) + spread).astype(dtype));
}

}  // namespace sinter::random
