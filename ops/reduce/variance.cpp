// Deviations are counted in a unit near the largest element, so that their squares fit the dtype.
#include "ops/reduce/variance.hpp"

#include <cmath>

#include <sinter/creation.hpp>
#include <sinter/indexing.hpp>
#include <sinter/manipulation.hpp>
#include <sinter/nan_statistics.hpp>
#include <sinter/statistics.hpp>

#include "ops/core/rules.hpp"

namespace sinter {
namespace {

using graph::ApiScope;
using graph::Combiner;

// A variance is `scaled` times the square of `unit`.
struct Variance {
  Array scaled, unit;

  Array value() const { return scaled * unit * unit; }
  Array root() const { return sqrt(scaled) * unit; }
};

Variance of_all(const Array& x, const Axes& axes, bool keepdims, double ddof) {
  const Array spread = ops::reduce(Combiner::welford, x, axes, keepdims, std::complex(0.0, 1.0));
  const auto count = static_cast<double>(ops::reduced_count(x, axes));
  return {real(spread) / std::max(count - ddof, 0.0), imag(spread)};
}

enum class NanTerms : std::uint8_t { kept, skipped };

// For a count that depends on the data, through NaNs or a mask. The deviations would sum to zero
// but for the rounding of the mean, which their sum takes out.
Variance of_some(const Array& x, const Array& absent, NanTerms nans, const Axes& axes,
                 bool keepdims, double ddof) {
  if (ops::known_count(x, axes) == 0)
    return of_all(x, axes, keepdims, nans == NanTerms::kept ? ddof : 0);
  const ReduceOptions kept{.keepdims = true};
  const auto extreme = [&](Combiner combiner, double far_end) {
    return ops::reduce(combiner, where(absent, far_end, x), axes, true, far_end);
  };
  const Array count = count_nonzero(!absent, axes, kept).astype(x.dtype());
  const Array least = extreme(Combiner::min, ops::infinity);
  const Array most = extreme(Combiner::max, -ops::infinity);
  const Array centre =
      mean(where(absent, 0, x), axes, kept) * (ops::count_operand(x, axes, true) / count);
  const Array unit = ops::unit_along(where(absent, 0, x), axes);
  const Array scale = 1 / unit;
  const Array deviations = where(absent, 0, x * scale - clip(centre, least, most) * scale);
  const Array drift = sum(deviations, axes, kept);
  const Array squares = maximum(sum(square(deviations), axes, kept) - drift * (drift / count), 0);
  const Array scaled =
      nans == NanTerms::kept
          ? where(count > 0, squares, 0) / maximum(count - ddof, 0)
          : where((count > ddof) & (count > 0), squares / (count - ddof), ops::not_a_number);
  if (keepdims) return {scaled, unit};
  return {ops::without_kept(scaled, axes), ops::without_kept(unit, axes)};
}

enum class Root : std::uint8_t { no, yes };

Array spread_of_all(const Array& x, Root root, const Axes& axes, bool keepdims, double ddof) {
  const auto forward = [=](const Array& any) {
    const Variance found = of_all(any, axes, keepdims, ddof);
    return root == Root::yes ? found.root() : found.value();
  };
  const auto vjp = [=](const graph::Adjoint& at) -> graph::Cotangents {
    const Array centre = mean(at.operands[0], axes, {.keepdims = true}),
                rough = at.operands[0] - centre;
    const Array deviations = rough - mean(rough, axes, {.keepdims = true});
    const Array result = reshape(at.results[0], centre.shape());
    const double freedom =
        std::max(static_cast<double>(ops::reduced_count(rough, axes)) - ddof, 0.0);
    return {ops::chain(
        reshape(at.cotangent(), centre.shape()) / freedom,
        root == Root::yes ? where(result == 0, 0, deviations / result) : 2 * deviations)};
  };
  return graph::with_rule(forward, vjp, x);
}

Array variance(const char* name, Root root, NanTerms nans, const Array& a, const Axes& axes,
               const VarianceOptions& options) {
  const ApiScope scope(name);
  const double ddof = ops::checked_ddof(options.ddof);
  const Array x = ops::widened_without_offset(a, axes);
  const auto of_part = [&](const Array& part) {
    const bool keepdims = options.keepdims;
    const bool skips = nans == NanTerms::skipped && graph::is_inexact(a.dtype());
    if (!skips && ops::known_count(part, axes))
      return spread_of_all(part, root, axes, keepdims, ddof);
    const Variance found =
        skips ? of_some(part, isnan(x), NanTerms::skipped, axes, keepdims, ddof)
              : of_some(part, zeros_like(part, bool_), NanTerms::kept, axes, keepdims, ddof);
    return root == Root::yes ? found.root() : found.value();
  };
  const DType dtype = graph::real_dtype(ops::mean_dtype(a.dtype()));
  if (!graph::is_complex(x.dtype())) return of_part(x).astype(dtype);
  const Array re = of_part(real(x));
  const Array im = of_part(imag(x));
  return root == Root::yes ? where(isnan(re + im), ops::not_a_number, hypot(re, im)) : re + im;
}

ops::Standardised standardised(const Array& x, const Axes& axes, double eps) {
  const auto [scaled, unit] = of_all(x, axes, true, 0);
  const Array centre = ops::reduce(Combiner::centre, x, axes, true, ops::not_a_number);
  const Array scale = 1 / unit;
  // In the unit of tiny elements eps swamps the variance, and its square might overflow. A NaN is
  // never swamped.
  const Array least = std::sqrt(eps) * scale, is_swamped = least > 0x1p40 * (1 + scaled);
  // In that of huge ones it may be all but lost, yet must still keep equal ones at 0.
  const Array gain = minimum(1 / where(is_swamped, least, sqrt(scaled + least * least)),
                             eps > 0 ? ops::largest_finite(x.dtype()) : ops::infinity);
  const Array is_all_eps = (scaled == 0) | is_swamped;
  return {real(centre) * unit, where(is_all_eps, 1 / std::sqrt(eps), gain * scale),
          (x * scale - real(centre) - imag(centre)) * gain};
}

}  // namespace

Array ops::widened_without_offset(const Array& a, const Axes& axes) {
  if (is_inexact(a.dtype()) || itemsize(a.dtype()) < 8) return widened(a);
  if (masked(a)) {
    // The mask may leave out the first element, so the least serves instead.
    const Scalar far_end = a.dtype() == int64 ? Scalar(INT64_MAX) : Scalar(UINT64_MAX);
    return distance(a, reduce(Combiner::min, a, axes, true, far_end));
  }
  if (a.size() == 0) return widened(a);
  const AxisSet reduced = resolve_axes(axes, a.shape().size());
  Array first = a;
  for (int axis = 0; axis < a.ndim(); ++axis) {
    if (reduced[static_cast<std::size_t>(axis)]) first = take(first, Slice{0, 1}, axis);
  }
  const Array gap = distance(a, first);
  return where(a < first, -gap, gap);
}

ops::Standardised ops::standardise(const Array& x, const Axes& axes, double eps) {
  if (!is_watched(x)) return standardised(x, axes, eps);
  const auto forward = [=](const std::vector<Array>& in) {
    const auto [centre, inv_std, values] = standardised(in[0], axes, eps);
    return std::vector{centre, inv_std, values};
  };
  const auto vjp = [=](const graph::Adjoint& at) -> graph::Cotangents {
    const Array &inv_std = at.results[1], &values = at.results[2], g = at.cotangent(2);
    const auto average = [&](const Array& any) { return mean(any, axes, {.keepdims = true}); };
    const std::int64_t count = ops::reduced_count(values, axes);
    Array total = inv_std * (g - average(g) - values * average(g * values));
    if (at.cotangents[0]) total += at.cotangent(0) / count;
    if (at.cotangents[1]) total -= at.cotangent(1) * inv_std * inv_std / count * values;
    return {total};
  };
  const std::vector results = graph::with_rule(forward, vjp, std::vector{x});
  return {results[0], results[1], results[2]};
}

Array var(const Array& a, const Axes& axes, VarianceOptions options) {
  return variance("var", Root::no, NanTerms::kept, a, axes, options);
}

Array stddev(const Array& a, const Axes& axes, VarianceOptions options) {
  return variance("stddev", Root::yes, NanTerms::kept, a, axes, options);
}

Array nanvar(const Array& a, const Axes& axes, VarianceOptions options) {
  return variance("nanvar", Root::no, NanTerms::skipped, a, axes, options);
}

Array nanstddev(const Array& a, const Axes& axes, VarianceOptions options) {
  return variance("nanstddev", Root::yes, NanTerms::skipped, a, axes, options);
}

}  // namespace sinter
