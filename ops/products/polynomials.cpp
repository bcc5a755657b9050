#include <algorithm>

#include <sinter/joining.hpp>
#include <sinter/manipulation.hpp>
#include <sinter/polynomial.hpp>
#include <sinter/signal.hpp>

#include "ops/core/host_lists.hpp"
#include "ops/core/lookup.hpp"
#include "ops/core/precision.hpp"

namespace sinter {
namespace {

using graph::ApiScope;
using graph::fail;

// A 0-d array is a constant.
Array coefficients_of(const Array& p) {
  if (p.ndim() > 1) fail<ShapeError>("coefficients of shape {} must have one axis", p.shape());
  return atleast_1d(p);
}

// `p` with zeros for the higher powers that `other` has.
Array as_long_as(const Array& other, const Array& p) {
  return pad(coefficients_of(p), {{std::max<std::int64_t>(other.size() - p.size(), 0), 0}});
}

// `count`, and so on down to 1.
Array countdown(std::int64_t count, Device device) {
  return count - ops::positions_up_to(count, device);
}

void check_order(std::int64_t order) {
  if (order < 0) fail<ValueError>("the order, {}, is negative", order);
  ops::check_array_count(order, "orders");
}

}  // namespace

Array polyadd(const Array& p, const Array& q) {
  const ApiScope scope("polyadd");
  return as_long_as(q, p) + as_long_as(p, q);
}

Array polysub(const Array& p, const Array& q) {
  const ApiScope scope("polysub");
  return as_long_as(q, p) - as_long_as(p, q);
}

Array polymul(const Array& p, const Array& q) {
  const ApiScope scope("polymul");
  // No coefficients, as `polyder` leaves of a constant, stand for 0.
  const auto filled = [](const Array& any) {
    return pad(coefficients_of(any), {{any.size() == 0 ? 1 : 0, 0}});
  };
  return convolve(filled(p), filled(q));
}

Array polyder(const Array& p, std::int64_t order) {
  const ApiScope scope("polyder");
  check_order(order);
  Array derivative = coefficients_of(p);
  for (std::int64_t i = 0; i < order && derivative.size() > 0; ++i)
    derivative = derivative(Slice{0, -1}) * countdown(derivative.size() - 1, p.device());
  return derivative;
}

Array polyint(const Array& p, std::int64_t order, const Operand& constants) {
  const ApiScope scope("polyint");
  check_order(order);
  const Array given = coefficients_of(ops::in_own_dtype(constants, p.device()));
  if (given.size() != 1 && given.size() != order) {
    fail<ShapeError>("{} constants do not match an order of {}; give one, or one for each",
                     given.size(), order);
  }
  Array integral = coefficients_of(p);
  for (std::int64_t i = 0; i < order; ++i) {
    integral = append(integral / countdown(integral.size(), p.device()), given(i % given.size()));
  }
  return integral;
}

Array poly(const Array& roots) {
  const ApiScope scope("poly");
  if (roots.ndim() > 1) {
    fail<ShapeError>("roots of shape {} must have one axis; of a matrix, give the eigenvalues",
                     roots.shape());
  }
  ops::check_array_count(roots.size(), "roots");
  const Array wide = atleast_1d(ops::widened(roots));
  Array product = ops::fill({1}, 1, wide.dtype(), roots.device());
  for (std::int64_t i = 0; i < wide.size(); ++i)
    product = pad(product, {{0, 1}}) - pad(product * wide(i), {{1, 0}});
  return product.astype(ops::mean_dtype(roots.dtype()));
}

// Powers by repeated squaring need no scan, and so fuse.
Array vander(const Array& x, VanderOptions options) {
  const ApiScope scope("vander");
  if (x.ndim() != 1) fail<ShapeError>("shape {} must have one axis", x.shape());
  const std::int64_t columns = options.columns.value_or(x.size());
  Array powers = ops::fill({x.size(), columns}, 1, result_type(x.dtype(), int64), x.device());
  const Array position = ops::positions_up_to(columns, x.device());
  const Array exponent = options.increasing ? position : columns - 1 - position;
  Array factor = expand_dims(x, 1).astype(powers.dtype());
  for (std::int64_t bit = 1; bit < columns; bit *= 2, factor = square(factor))
    powers = where(exponent & bit, powers * factor, powers);
  return powers;
}

}  // namespace sinter
