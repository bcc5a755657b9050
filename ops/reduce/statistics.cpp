#include <algorithm>
#include <vector>

#include <sinter/manipulation.hpp>
#include <sinter/statistics.hpp>

#include "ops/core/require.hpp"
#include "ops/reduce/reduction.hpp"

namespace sinter {
namespace {

using graph::ApiScope;
using graph::fail;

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

}  // namespace

MinMaxResult minmax(const Array& a, const Axes& axes, ReduceOptions options) {
  const ApiScope scope("minmax");
  return {min(a, axes, options), max(a, axes, options)};
}

Array ptp(const Array& a, const Axes& axes, ReduceOptions options) {
  const ApiScope scope("ptp");
  Array range = max(a, axes, options) - min(a, axes, options);
  if (!graph::is_signed(range.dtype())) return range;
  return ops::require(range >= 0, "a range is too large for its dtype; ask for a wider one", range);
}

Array rms(const Array& a, const Axes& axes, ReduceOptions options) {
  const ApiScope scope("rms");
  const Array x = ops::converted(a, options);
  const Operand count = ops::count_operand(x, axes, options.keepdims);
  return ops::root_mean_square(x, axes, options.keepdims, count)
      .astype(graph::real_dtype(ops::mean_dtype(x.dtype())));
}

Array count_nonzero(const Array& a, const Axes& axes, ReduceOptions options) {
  const ApiScope scope("count_nonzero");
  return sum(ops::converted(a, options).astype(bool_), axes, {.keepdims = options.keepdims});
}

Array average(const Array& a, const Axes& axes, const AverageOptions& options) {
  const ApiScope scope("average");
  const ReduceOptions reduction{.keepdims = options.keepdims};
  if (!options.weights) return mean(a, axes, reduction);
  const DType dtype = result_type(ops::mean_dtype(a.dtype()), options.weights->dtype());
  const DType wide = graph::compute_dtype(dtype);
  const Array weights = aligned_weights(*options.weights, a, axes).astype(wide);
  const Array products = sum(a * weights, axes, reduction);
  const Array total = sum(weights, axes, reduction);
  // With weights below 1 no product overflows, and those that matter most do not underflow.
  const Array shares = ops::scaled(weights, 0.25 / ops::unit_along(weights, axes));
  const Array rescaled =
      ops::sum_divided(a * shares, axes, options.keepdims, sum(shares, axes, reduction));
  const double least = graph::real_dtype(wide) == float32 ? 0x1p-90 : 0x1p-960;
  const Array is_in_range = isfinite(products) && isfinite(total) && abs(products) > least;
  return ops::require(total != 0, "the weights sum to zero",
                      where(is_in_range || !isfinite(rescaled), products / total, rescaled))
      .astype(dtype);
}

}  // namespace sinter
