// Deviations are counted in a unit near the largest element, so that their squares fit the dtype.
#include "ops/reduce/variance.hpp"

#include <cmath>

#include <sinter/indexing.hpp>
#include <sinter/manipulation.hpp>
#include <sinter/nan_statistics.hpp>
#include <sinter/statistics.hpp>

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

// The deviations would sum to zero but for the rounding of the mean, which their sum takes out.
Variance of_numbers(const Array& x, const Array& absent, const Axes& axes, bool keepdims,
                    double ddof) {
  if (ops::reduced_count(x, axes) == 0) return of_all(x, axes, keepdims, 0);
  const ReduceOptions kept{.keepdims = true};
  const Array count = count_nonzero(!absent, axes, kept).astype(x.dtype());
  const Array least = min(where(absent, ops::infinity, x), axes, kept);
  const Array most = max(where(absent, -ops::infinity, x), axes, kept);
  const Array centre =
      mean(where(absent, 0, x), axes, kept) * (ops::reduced_count(x, axes) / count);
  const Array unit = ops::unit_along(where(absent, 0, x), axes);
  const Array scale = 1 / unit;
  const Array deviations = where(absent, 0, x * scale - clip(centre, least, most) * scale);
  const Array drift = sum(deviations, axes, kept);
  const Array squares = sum(square(deviations), axes, kept) - drift * (drift / count);
  const Array scaled =
      where((count > ddof) & (count > 0), maximum(squares, 0) / (count - ddof), ops::not_a_number);
  if (keepdims) return {scaled, unit};
  const Shape shape =
      graph::reduced_shape(x.shape(), graph::resolve_axes(axes, x.shape().size()), false);
  return {reshape(scaled, shape), reshape(unit, shape)};
}

enum class Nans : std::uint8_t { kept, skipped };
enum class Root : std::uint8_t { no, yes };

Array variance(const char* name, Root root, Nans nans, const Array& a, const Axes& axes,
               const VarianceOptions& options) {
  const ApiScope scope(name);
  const double ddof = ops::checked_ddof(options.ddof);
  const Array x = ops::widened_without_offset(a, axes);
  const auto of_part = [&](const Array& part) {
    const Variance found = nans == Nans::skipped && graph::is_inexact(a.dtype())
                               ? of_numbers(part, isnan(x), axes, options.keepdims, ddof)
                               : of_all(part, axes, options.keepdims, ddof);
    return root == Root::yes ? found.root() : found.value();
  };
  const DType dtype = graph::real_dtype(ops::mean_dtype(a.dtype()));
  if (!graph::is_complex(x.dtype())) return of_part(x).astype(dtype);
  const Array re = of_part(real(x));
  const Array im = of_part(imag(x));
  return root == Root::yes ? where(isnan(re + im), ops::not_a_number, hypot(re, im)) : re + im;
}

}  // namespace

Array ops::widened_without_offset(const Array& a, const Axes& axes) {
  if (is_inexact(a.dtype()) || itemsize(a.dtype()) < 8 || a.size() == 0) return widened(a);
  const AxisSet reduced = resolve_axes(axes, a.shape().size());
  Array first = a;
  for (int axis = 0; axis < a.ndim(); ++axis) {
    if (reduced[static_cast<std::size_t>(axis)]) first = take(first, Slice{0, 1}, axis);
  }
  const Array gap = distance(a, first);
  return where(a < first, -gap, gap);
}

ops::Standardised ops::standardise(const Array& x, const Axes& axes, double eps) {
  const auto [scaled, unit] = of_all(x, axes, true, 0);
  const Array centre = ops::reduce(Combiner::centre, x, axes, true, not_a_number);
  const Array scale = 1 / unit;
  const Array deviation = sqrt(scaled);
  // In the unit of huge elements eps may be all but lost, yet must still keep equal ones at 0.
  const Array gain = minimum(1 / hypot(deviation, std::sqrt(eps) * scale),
                             eps > 0 ? largest_finite(x.dtype()) : infinity);
  return {real(centre) * unit, 1 / hypot(deviation * unit, std::sqrt(eps)),
          (x * scale - real(centre) - imag(centre)) * gain};
}

Array var(const Array& a, const Axes& axes, VarianceOptions options) {
  return variance("var", Root::no, Nans::kept, a, axes, options);
}

Array stddev(const Array& a, const Axes& axes, VarianceOptions options) {
  return variance("stddev", Root::yes, Nans::kept, a, axes, options);
}

Array nanvar(const Array& a, const Axes& axes, VarianceOptions options) {
  return variance("nanvar", Root::no, Nans::skipped, a, axes, options);
}

Array nanstddev(const Array& a, const Axes& axes, VarianceOptions options) {
  return variance("nanstddev", Root::yes, Nans::skipped, a, axes, options);
}

}  // namespace sinter
