#include <cmath>

#include <sinter/creation.hpp>
#include <sinter/cutting.hpp>
#include <sinter/indexing.hpp>
#include <sinter/joining.hpp>
#include <sinter/scan.hpp>
#include <sinter/signal.hpp>

#include "ops/core/precision.hpp"

namespace sinter {

// The running sum is of whole periods, which leaves it no rounding errors to gather.
Array unwrap(const Array& phases, const UnwrapOptions& options) {
  const graph::ApiScope scope("unwrap");
  const Scalar& period = options.period;
  const DType dtype = graph::promote(ops::real_only(phases).dtype(), period);
  if (graph::is_complex(dtype) || dtype == bool_)
    graph::fail<DTypeError>("the period must be a real number");
  const double length = graph::to_double(period);
  if (length <= 0 || !std::isfinite(length))
    graph::fail<ValueError>("the period is {}, but must be positive and finite", length);

  const bool is_whole = !graph::is_inexact(dtype);
  const Array x = phases.astype(is_whole ? int64 : graph::compute_dtype(dtype));
  const DType result = is_whole ? int64 : dtype;  // A counter soon leaves its own range.
  const Array jump = diff(x, 1, options.axis);
  if (jump.size() == 0) return phases.astype(result);
  // A jump that is half a period beyond some whole ones keeps that half.
  const auto [whole, rest] = divmod(abs(jump), period);
  const Array turns = sign(jump) * (whole + (rest > period - rest));
  const Array taken = options.discont ? where(abs(jump) < *options.discont, 0, turns) : turns;
  const Array none = zeros_like(take(x, Slice{0, 1}, options.axis));
  return (x - cumsum(concatenate({none, taken}, options.axis), options.axis) * period)
      .astype(result);
}

}  // namespace sinter
