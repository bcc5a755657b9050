#include <cmath>

#include <sinter/creation.hpp>
#include <sinter/elementwise.hpp>
#include <sinter/fft.hpp>
#include <sinter/joining.hpp>

#include "graph/base/api_scope.hpp"
#include "graph/base/dtypes.hpp"
#include "graph/base/shapes.hpp"

namespace sinter::fft {
namespace {

using namespace graph;

// The frequency of the wave that fits the samples once.
double lowest_frequency(std::int64_t n, double d, DType dtype) {
  if (n < 1) fail<ValueError>("n is {}, but must be at least 1", n);
  if (d == 0 || std::isnan(d)) fail<ValueError>("the samples cannot be {} apart", d);
  if (!is_inexact(dtype))
    fail<DTypeError>("frequencies need a floating-point dtype, not {}", dtype);
  return 1 / (static_cast<double>(n) * d);
}

Array rolled_by_halves(const Array& a, const Axes& axes, std::int64_t sign) {
  const AxisSet chosen = resolve_axes(axes, a.shape().size());
  Shape listed;
  std::vector<std::int64_t> shifts;
  for (std::size_t axis = 0; axis < a.shape().size(); ++axis) {
    if (!chosen[axis]) continue;
    listed.push_back(static_cast<std::int64_t>(axis));
    shifts.push_back(sign * (a.shape()[axis] / 2));
  }
  return shifts.empty() ? a : roll(a, shifts, listed);
}

}  // namespace

Array fftfreq(std::int64_t n, double d, DType dtype) {
  const ApiScope scope("fftfreq");
  const double lowest = lowest_frequency(n, d, dtype);
  const Array k = arange(n);
  return (where(k <= (n - 1) / 2, k, k - n) * lowest).astype(dtype);
}

Array rfftfreq(std::int64_t n, double d, DType dtype) {
  const ApiScope scope("rfftfreq");
  const double lowest = lowest_frequency(n, d, dtype);
  return (arange(n / 2 + 1) * lowest).astype(dtype);
}

Array fftshift(const Array& a, const Axes& axes) {
  const ApiScope scope("fftshift");
  return rolled_by_halves(a, axes, 1);
}

Array ifftshift(const Array& a, const Axes& axes) {
  const ApiScope scope("ifftshift");
  return rolled_by_halves(a, axes, -1);
}

}  // namespace sinter::fft
