// The windows of signal processing. Each is computed in float64, and is exactly symmetric.
#include <cmath>
#include <numbers>

#include <sinter/creation.hpp>
#include <sinter/signal.hpp>
#include <sinter/special.hpp>

#include "ops/core/precision.hpp"

namespace sinter {
namespace {

using graph::ApiScope;
using graph::fail;
using std::numbers::pi;

// `height` takes each point's distance from the middle, which is 1 at the ends.
template <class Height>
Array taper(std::int64_t count, DType dtype, Height height) {
  if (count < 0) fail<ValueError>("the count, {}, is negative", count);
  if (!graph::is_inexact(dtype)) fail<DTypeError>("{} cannot hold fractions", dtype);
  if (count < 2) return ones({count}, dtype);
  const Array position = arange(count);
  return height(abs(2 * position - (count - 1)) / (count - 1)).astype(dtype);
}

}  // namespace

Array hanning(std::int64_t count, DType dtype) {
  const ApiScope scope("hanning");
  return taper(count, dtype, [](const Array& r) { return 0.5 + 0.5 * cos(pi * r); });
}

Array hamming(std::int64_t count, DType dtype) {
  const ApiScope scope("hamming");
  return taper(count, dtype, [](const Array& r) { return 0.54 + 0.46 * cos(pi * r); });
}

Array blackman(std::int64_t count, DType dtype) {
  const ApiScope scope("blackman");
  return taper(count, dtype,
               [](const Array& r) { return 0.42 + 0.5 * cos(pi * r) + 0.08 * cos(2 * pi * r); });
}

Array bartlett(std::int64_t count, DType dtype) {
  const ApiScope scope("bartlett");
  return taper(count, dtype, [](const Array& r) { return 1 - r; });
}

Array kaiser(std::int64_t count, double beta, DType dtype) {
  const ApiScope scope("kaiser");
  if (!std::isfinite(beta)) fail<ValueError>("beta is {}, but must be finite", beta);
  const Array middle = full({}, std::abs(beta));
  return taper(count, dtype, [&](const Array& r) {
    const Array height = sqrt((1 - r) * (1 + r));
    // The exponent is `middle * (height - 1)`, in a form that does not cancel.
    return i0e(middle * height) / i0e(middle) * exp(-middle * square(r) / (1 + height));
  });
}

}  // namespace sinter
