// Evenly spaced numbers. Each is found from its position, in int64 or float64, and then converted.
#include <algorithm>
#include <cmath>
#include <limits>

#include <sinter/creation.hpp>

#include "graph/base/wide.hpp"
#include "ops/core/lookup.hpp"
#include "ops/core/precision.hpp"

namespace sinter {
namespace {

using graph::ApiScope;
using graph::Category;
using graph::fail;
using graph::to_double;
using graph::to_wide;
using graph::Wide;

Array iota(std::int64_t count) { return ops::positions_up_to(count, default_device()); }

bool is_integer(DType dtype) { return graph::category(dtype) == Category::integer; }

// The value of a real number, if it is a whole one that 64 bits hold.
std::optional<Wide> as_whole(const Scalar& number) {
  if (graph::category(number) <= Category::integer) return to_wide(number);
  const double real = to_double(number);
  if (real != std::floor(real) || real < -0x1p63 || real >= 0x1p64) return std::nullopt;
  return static_cast<Wide>(real);
}

// Sums and products of these wrap, and so are right wherever the result fits.
std::int64_t wrapped(Wide number) { return static_cast<std::int64_t>(number); }

// What to divide two ends by, so that their difference does not overflow.
double headroom(double start, double stop) { return std::isinf(stop - start) ? 2 : 1; }

// `start + i * step` at each position, where `start` and `step` are divided by `scale` already.
Array stepped(const Array& position, double start, double step, double scale) {
  const Array values = position * step + start;
  return scale == 1 ? values : values * scale;
}

std::int64_t checked_count(long double count) {
  if (std::isnan(count)) fail<ValueError>("the start, stop and step do not give a length");
  if (count > graph::max_elements) fail<LimitError>("the range has more than 2^56 elements");
  return count > 0 ? static_cast<std::int64_t>(count) : 0;
}

std::int64_t whole_count(Wide start, Wide stop, Wide step) {
  const Wide count = (stop - start + step - (step > 0 ? 1 : -1)) / step;
  return checked_count(static_cast<long double>(count));
}

std::int64_t fractional_count(double start, double stop, double step) {
  const double scale = headroom(start, stop);
  const double steps = (stop / scale - start / scale) / step * scale;
  const bool underflowed = steps == 0 && stop != start && !std::signbit(steps);
  return underflowed ? 1 : checked_count(std::ceil(steps));
}

Array whole_range(Wide start, Wide step, std::int64_t count) {
  const Array position = iota(count);
  Array values = (step == 1 ? position : position * wrapped(step)) + wrapped(start);
  const auto [lowest, highest] = std::minmax({start, start + step * (count - 1)});
  if (highest > std::numeric_limits<std::int64_t>::max()) return values.astype(uint64);
  if (count > 0) graph::Access::node(values)->is_range = lowest >= 0;
  return values;
}

Array fractional_range(double start, double stop, double step, std::int64_t count) {
  const double scale = headroom(start, stop);
  return stepped(iota(count), start / scale, count > 1 ? step / scale : 0, scale);
}

std::complex<double> to_complex(const Scalar& number) {
  const auto* complex = std::get_if<std::complex<double>>(&number.value());
  return complex ? *complex : to_double(number);
}

// The points of a `linspace`.
class Spacing {
 public:
  Spacing(std::int64_t count, bool endpoint)
      : steps_(std::max<std::int64_t>(endpoint ? count - 1 : count, 1)) {
    if (count < 0) fail<ValueError>("the count, {}, is negative", count);
    position_ = iota(count);
  }

  // In float64 or complex128. If they are `for_integers`, those that should be whole are so.
  Array between(const Scalar& start, const Scalar& stop, bool for_integers) const {
    if (std::max(graph::category(start), graph::category(stop)) < Category::complex)
      return reals(to_double(start), to_double(stop), for_integers);
    const std::complex from = to_complex(start), to = to_complex(stop);
    return make_complex(reals(from.real(), to.real(), false), reals(from.imag(), to.imag(), false));
  }

  // Rounded down, to be converted to an integer dtype.
  Array integers(const Scalar& start, const Scalar& stop) const {
    const std::optional from = as_whole(start), to = as_whole(stop);
    constexpr std::int64_t most_steps = std::int64_t{1} << 31;  // Their square must not overflow.
    if (!from || !to || steps_ > most_steps)
      return floor(with_ends(between(start, stop, true), start, stop));
    const Wide span = *to - *from;
    return position_ * wrapped(span / steps_) + wrapped(*from) +
           floor_divide(position_ * wrapped(span % steps_), steps_);
  }

  // `values`, but with exactly these at the ends.
  Array with_ends(const Array& values, const Scalar& first, const Scalar& last) const {
    const auto end = [&](const Scalar& number) {
      return ops::in_own_dtype(number, values.device()).astype(values.dtype());
    };
    return where(position_ == 0, end(first), where(position_ == steps_, end(last), values));
  }

 private:
  Array reals(double start, double stop, bool for_integers) const {
    const double scale = headroom(start, stop);
    const double span = stop / scale - start / scale;
    const double step = span / static_cast<double>(steps_);
    // Dividing last avoids a rounded step, which would fall short of a whole number, or underflow.
    if (for_integers || std::abs(step) < std::numeric_limits<double>::min())
      return position_ * span / steps_ + start;
    return stepped(position_, start / scale, step, scale);
  }

  std::int64_t steps_;
  Array position_;
};

// The dtype that was asked for, or else that of the ends.
DType spaced_dtype(const Scalar& start, const Scalar& stop, std::optional<DType> wanted) {
  const DType own = graph::promote(graph::promote(float64, start), stop);
  if (wanted && graph::is_complex(own) && !graph::is_complex(*wanted)) {
    fail<DTypeError>("{} cannot hold the values between complex ends; use a complex dtype",
                     *wanted);
  }
  return wanted.value_or(own);
}

// A power may fall just short of a whole number, and must not be truncated to the one below.
Array powers_as(const Array& powers, DType dtype, double ulps) {
  if (!is_integer(dtype)) return powers.astype(dtype);
  const double error = ulps * std::numeric_limits<double>::epsilon();
  const Array nearest = round(powers);
  return where(abs(powers - nearest) <= error * abs(powers), nearest, powers).astype(dtype);
}

}  // namespace

Array arange(Scalar stop, std::optional<DType> dtype) { return arange(0, stop, 1, dtype); }

Array arange(Scalar start, Scalar stop, std::optional<DType> dtype) {
  return arange(start, stop, 1, dtype);
}

Array arange(Scalar start, Scalar stop, Scalar step, std::optional<DType> dtype) {
  const ApiScope scope("arange");
  const Category widest =
      std::max({graph::category(start), graph::category(stop), graph::category(step)});
  if (widest == Category::complex) {
    fail<DTypeError>("the start, stop and step must be real; write start + step * arange(count)");
  }
  if (to_double(step) == 0) fail<ValueError>("the step is zero");
  const bool is_real = widest == Category::floating;
  const std::int64_t count =
      is_real ? fractional_count(to_double(start), to_double(stop), to_double(step))
              : whole_count(to_wide(start), to_wide(stop), to_wide(step));
  const DType result =
      dtype.value_or(is_real ? float64 : std::max(graph::default_dtype(start), int64));
  graph::make_literal(start, result);  // Refuses a start that the dtype cannot hold.
  const std::optional first = as_whole(start), stride = as_whole(step);
  if (!is_real || (first && stride && graph::fits(start, int64) && graph::fits(stop, int64)))
    return whole_range(*first, *stride, count).astype(result);
  return fractional_range(to_double(start), to_double(stop), to_double(step), count).astype(result);
}

Array linspace(Scalar start, Scalar stop, std::int64_t count, DType dtype) {
  return linspace(start, stop, count, {.dtype = dtype});
}

Array linspace(Scalar start, Scalar stop, std::int64_t count, const LinspaceOptions& options) {
  const ApiScope scope("linspace");
  const Spacing spacing(count, options.endpoint);
  const DType dtype = spaced_dtype(start, stop, options.dtype);
  if (is_integer(dtype)) return spacing.integers(start, stop).astype(dtype);
  return spacing.with_ends(spacing.between(start, stop, false).astype(dtype), start, stop);
}

Array logspace(Scalar start, Scalar stop, std::int64_t count, DType dtype) {
  return logspace(start, stop, count, {.dtype = dtype});
}

Array logspace(Scalar start, Scalar stop, std::int64_t count, const LogspaceOptions& options) {
  const ApiScope scope("logspace");
  const Spacing spacing(count, options.endpoint);
  const DType dtype = spaced_dtype(start, stop, options.dtype);
  const Array exponents = spacing.between(start, stop, is_integer(dtype));
  Array powers = pow(options.base, spacing.with_ends(exponents, start, stop));
  if (!graph::is_complex(powers.dtype())) {
    // The host's `pow` is exact where it can be, and the devices' need not be.
    powers = spacing.with_ends(powers, std::pow(options.base, to_double(start)),
                               std::pow(options.base, to_double(stop)));
  }
  return powers_as(powers, dtype, 4);
}

Array geomspace(Scalar start, Scalar stop, std::int64_t count, DType dtype) {
  return geomspace(start, stop, count, {.dtype = dtype});
}

Array geomspace(Scalar start, Scalar stop, std::int64_t count, const LinspaceOptions& options) {
  const ApiScope scope("geomspace");
  const Spacing spacing(count, options.endpoint);
  const DType dtype = spaced_dtype(start, stop, options.dtype);
  const std::complex from = to_complex(start), to = to_complex(stop);
  if (from == 0.0 || to == 0.0) fail<ValueError>("an end is zero, which no ratio reaches");
  const bool is_real = !graph::is_complex(dtype);
  if (is_real && (from.real() < 0) != (to.real() < 0)) {
    fail<ValueError>("{} and {} differ in sign; ask for a complex dtype", from.real(), to.real());
  }
  const double low = std::log10(std::abs(from)), high = std::log10(std::abs(to));
  Array values = pow(10, spacing.between(low, high, is_integer(dtype)));
  if (is_real) {
    values = copysign(values, from.real());
  } else {
    const std::complex direction = from / std::abs(from);
    const std::complex turn(0.0, std::arg(to / std::abs(to) / direction));
    values = values * (direction * exp(spacing.between(0, turn, false)));
  }
  // The power magnifies the rounding of the logarithms.
  const double ulps = 4 + 4 * std::max(std::abs(low), std::abs(high));
  return spacing.with_ends(powers_as(values, dtype, ulps), start, stop);
}

}  // namespace sinter
