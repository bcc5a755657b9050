#include <numbers>

#include <sinter/creation.hpp>
#include <sinter/elementwise.hpp>
#include <sinter/nn.hpp>

#include "ops/core/host_lists.hpp"
#include "ops/core/lift.hpp"
#include "ops/core/precision.hpp"
#include "ops/core/rules.hpp"

namespace sinter {
namespace {

using graph::Access;
using graph::ApiScope;
using graph::Op;
using ops::map;

Array rounded(const char* name, Op op, const Array& a) {
  if (!graph::is_inexact(a.dtype())) return a;
  const ApiScope scope(name, ApiScope::InAnyFloatMode{});
  return ops::on_each_part(a, [&](const Array& part) { return ops::map(name, op, part); });
}

Operand truth(const Operand& operand) {
  if (operand.array()) return operand.array()->astype(bool_);
  return graph::make_literal(*operand.scalar(), bool_) != graph::Literal{};
}

Array logical(const char* name, Op op, const Operand& a, const Operand& b) {
  const ApiScope scope(name);
  return ops::map(name, op, truth(a), truth(b));
}

Array passing_over_nan(const char* name, Op op, const Operand& a, const Operand& b) {
  const ApiScope scope(name);
  const auto [x, y] = ops::as_arrays(a, b, ops::common_dtype(a, b));
  Array extreme = ops::map(name, op, x, y);
  return graph::is_inexact(x.dtype()) ? where(isnan(y), x, where(isnan(x), y, extreme)) : extreme;
}

Array scaled(const char* name, const Array& a, double factor) {
  const ApiScope scope(name);
  const Array x = ops::as_real_float(a);
  return (ops::widened(x) * factor).astype(x.dtype());
}

// `coefficient(0)` goes with the highest power.
template <class Coefficient>
Array horner(const Array& x, std::int64_t count, Coefficient coefficient) {
  Array total = zeros_like(x);
  for (std::int64_t i = 0; i < count; ++i) total = total * x + coefficient(i);
  return total;
}

Array plain_sinc(const Array& a) {
  if (graph::is_complex(a.dtype())) return ops::map("sinc", Op::sinc, a);
  const Array x = ops::widened(a);
  // Taking out the whole turns first is exact, and keeps the error small near each zero.
  const Array whole = round(x);
  const Array sine = sin(std::numbers::pi * (x - whole));
  const Array is_even = 2 * round(0.5 * whole) == whole;
  const Array ratio = where(is_even, sine, -sine) / (std::numbers::pi * x);
  return where(x == 0, 1, ratio).astype(ops::mean_dtype(a.dtype()));
}

// Near 0 the two terms cancel, and the series serves.
Array sinc_slope(const Array& x, const Array& result) {
  const Array turn = std::numbers::pi * x;
  const Array series = polyval(
      std::vector{1.0 / 518918400, -1.0 / 3991680, 1.0 / 45360, -1.0 / 840, 1.0 / 30, -1.0 / 3},
      square(turn));
  return where(abs(x) < 0.1, std::numbers::pi * turn * series, (cos(turn) - result) / x);
}

Array log_of_exponentials(const Array& x, const Array& y) {
  const Array high = maximum(x, y);
  const Array low = minimum(x, y);
  const Array gap = where(x == y, 0, low - high);  // Equal infinities would give NaN.
  // `exp` magnifies the rounding of the gap, which shows where `high` is small.
  const Array gap_rest = where((abs(high) < 1) & (gap > -1000), (low - gap) - high, 0);
  const Array plain = high + log1p(exp(gap) * (1 + gap_rest));
  const Array cancels = abs(plain) < -0.5 * high;
  const Array exact =
      ops::map("logaddexp", Op::log_near_1, high, where(cancels, low, -ops::infinity));
  return where(cancels, exact, plain);
}

}  // namespace

Array abs(const Array& a) { return ops::map("abs", Op::abs, a); }
Array sign(const Array& a) { return ops::map("sign", Op::sign, a); }
Array square(const Array& a) { return ops::map("square", Op::square, a); }
Array reciprocal(const Array& a) { return ops::map("reciprocal", Op::reciprocal, a); }
Array sqrt(const Array& a) { return ops::map("sqrt", Op::sqrt, a); }
Array rsqrt(const Array& a) { return ops::map("rsqrt", Op::rsqrt, a); }
Array cbrt(const Array& a) { return ops::map("cbrt", Op::cbrt, a); }
Array exp(const Array& a) { return ops::map("exp", Op::exp, a); }
Array exp2(const Array& a) { return ops::map("exp2", Op::exp2, a); }
Array exp10(const Array& a) { return ops::map("exp10", Op::exp10, a); }
Array expm1(const Array& a) { return ops::map("expm1", Op::expm1, a); }
Array log(const Array& a) { return ops::map("log", Op::log, a); }
Array log2(const Array& a) { return ops::map("log2", Op::log2, a); }
Array log10(const Array& a) { return ops::map("log10", Op::log10, a); }
Array log1p(const Array& a) { return ops::map("log1p", Op::log1p, a); }
Array sin(const Array& a) { return ops::map("sin", Op::sin, a); }
Array cos(const Array& a) { return ops::map("cos", Op::cos, a); }
Array tan(const Array& a) { return ops::map("tan", Op::tan, a); }
Array asin(const Array& a) { return ops::map("asin", Op::asin, a); }
Array acos(const Array& a) { return ops::map("acos", Op::acos, a); }
Array atan(const Array& a) { return ops::map("atan", Op::atan, a); }
Array sinh(const Array& a) { return ops::map("sinh", Op::sinh, a); }
Array cosh(const Array& a) { return ops::map("cosh", Op::cosh, a); }
Array tanh(const Array& a) { return ops::map("tanh", Op::tanh, a); }
Array asinh(const Array& a) { return ops::map("asinh", Op::asinh, a); }
Array acosh(const Array& a) { return ops::map("acosh", Op::acosh, a); }
Array atanh(const Array& a) { return ops::map("atanh", Op::atanh, a); }
Array erf(const Array& a) { return ops::map("erf", Op::erf, a); }
Array erfc(const Array& a) { return ops::map("erfc", Op::erfc, a); }
Array isnan(const Array& a) { return ops::map("isnan", Op::isnan, a); }
Array isinf(const Array& a) { return ops::map("isinf", Op::isinf, a); }
Array isfinite(const Array& a) { return ops::map("isfinite", Op::isfinite, a); }
Array signbit(const Array& a) { return ops::map("signbit", Op::signbit, a); }

Array isposinf(const Array& a) {
  const ApiScope scope("isposinf");
  return ops::as_real_float(a) == ops::infinity;
}
Array isneginf(const Array& a) {
  const ApiScope scope("isneginf");
  return ops::as_real_float(a) == -ops::infinity;
}

Array deg2rad(const Array& a) { return scaled("deg2rad", a, std::numbers::pi / 180); }
Array rad2deg(const Array& a) { return scaled("rad2deg", a, 180 / std::numbers::pi); }

Array sinc(const Array& a) {
  const ApiScope scope("sinc");
  return ops::with_slope(plain_sinc, sinc_slope, a);
}

Array logaddexp(const Operand& a, const Operand& b) {
  const ApiScope scope("logaddexp");
  const DType dtype = ops::real_float_dtype(a, b);
  const Device device = ops::device_of({&a, &b});
  const auto shares = [](const Array& x, const Array& y, const Array& /*result*/) {
    const Array gap = where(isinf(x) && x == y, 0, x - y);
    return std::pair(nn::sigmoid(gap), nn::sigmoid(-gap));
  };
  return ops::with_slopes(log_of_exponentials, shares, ops::in_compute_dtype(a, dtype, device),
                          ops::in_compute_dtype(b, dtype, device))
      .astype(dtype);
}

Array polyval(const Array& coefficients, const Operand& x) {
  const ApiScope scope("polyval");
  if (coefficients.ndim() == 0) {
    graph::fail<ShapeError>("the coefficients are 0-d; reshape them to (1,) first");
  }
  ops::check_array_count(coefficients.shape(0), "coefficients");
  const DType dtype = ops::common_dtype(coefficients, x);
  const auto coefficient = [&](std::int64_t i) { return coefficients(i).astype(dtype); };
  const Array wide = ops::in_compute_dtype(x, dtype, coefficients.device());
  return horner(wide, coefficients.shape(0), coefficient).astype(dtype);
}

Array polyval(const std::vector<double>& coefficients, const Array& x) {
  const ApiScope scope("polyval");
  const auto coefficient = [&](std::int64_t i) {
    return coefficients[static_cast<std::size_t>(i)];
  };
  return horner(ops::widened(x), std::ssize(coefficients), coefficient)
      .astype(ops::mean_dtype(x.dtype()));
}

Array floor(const Array& a) { return rounded("floor", Op::floor, a); }
Array ceil(const Array& a) { return rounded("ceil", Op::ceil, a); }
Array trunc(const Array& a) { return rounded("trunc", Op::trunc, a); }
Array round(const Array& a) {
  if (a.dtype() == bool_) return rint(a);
  return graph::is_inexact(a.dtype()) ? ops::map("round", Op::round, a) : a;
}
Array rint(const Array& a) { return ops::map("rint", Op::round, a); }

Array real(const Array& a) {
  return graph::is_complex(a.dtype()) ? ops::map("real", Op::real, a) : a;
}
Array conj(const Array& a) {
  if (a.dtype() == bool_) return a.astype(int8);
  return graph::is_complex(a.dtype()) ? ops::map("conj", Op::conj, a) : a;
}
Array imag(const Array& a) {
  return graph::is_complex(a.dtype()) ? ops::map("imag", Op::imag, a) : zeros_like(a);
}
Array angle(const Array& a) {
  const ApiScope scope("angle");
  return graph::is_complex(a.dtype()) ? atan2(imag(a), real(a)) : atan2(0, a);
}
Array make_complex(const Operand& re, const Operand& im) {
  return ops::map("make_complex", Op::from_parts, re, im);
}

Array floor_divide(const Operand& a, const Operand& b) {
  return ops::map("floor_divide", Op::floor_divide, a, b);
}
Array remainder(const Operand& a, const Operand& b) {
  return ops::map("remainder", Op::remainder, a, b);
}
DivmodResult divmod(const Operand& a, const Operand& b) {
  const ApiScope scope("divmod");
  return {floor_divide(a, b), remainder(a, b)};
}
Array fmod(const Operand& a, const Operand& b) { return ops::map("fmod", Op::fmod, a, b); }
Array maximum(const Operand& a, const Operand& b) { return ops::map("maximum", Op::maximum, a, b); }
Array minimum(const Operand& a, const Operand& b) { return ops::map("minimum", Op::minimum, a, b); }
Array fmax(const Operand& a, const Operand& b) {
  return passing_over_nan("fmax", Op::maximum, a, b);
}
Array fmin(const Operand& a, const Operand& b) {
  return passing_over_nan("fmin", Op::minimum, a, b);
}
Array atan2(const Operand& a, const Operand& b) { return ops::map("atan2", Op::atan2, a, b); }
Array hypot(const Operand& a, const Operand& b) { return ops::map("hypot", Op::hypot, a, b); }
Array copysign(const Operand& a, const Operand& b) {
  return ops::map("copysign", Op::copysign, a, b);
}

Array logical_and(const Operand& a, const Operand& b) {
  return logical("logical_and", Op::bitwise_and, a, b);
}
Array logical_or(const Operand& a, const Operand& b) {
  return logical("logical_or", Op::bitwise_or, a, b);
}
Array logical_xor(const Operand& a, const Operand& b) {
  return logical("logical_xor", Op::bitwise_xor, a, b);
}

Array logical_not(const Array& a) {
  const ApiScope scope("logical_not");
  return ~a.astype(bool_);
}

Array where(const Operand& condition, const Operand& a, const Operand& b) {
  const ApiScope scope("where");
  if (Access::stands_in(condition) || Access::stands_in(a) || Access::stands_in(b)) [[unlikely]]
    return ops::lift(where, condition, a, b);
  const DType dtype = ops::common_dtype(a, b);
  const Device device = ops::device_of({&condition, &a, &b});
  const Array choice = ops::as_array(condition, bool_, device);
  const Array first = ops::as_array(a, dtype, device);
  const Array second = ops::as_array(b, dtype, device);
  const Shape shape =
      graph::broadcast(choice.shape(), graph::broadcast(first.shape(), second.shape()));
  return make_node(graph::Map{Op::select}, dtype, shape, {choice, first, second});
}

template <class>
Array clip(const Array& a, const std::optional<Operand>& low, const std::optional<Operand>& high) {
  const ApiScope scope("clip");
  // A bound beyond an integer dtype's range on its own side clips nothing.
  const auto binds = [&](const Operand& bound, double side) {
    const Scalar* number = bound.scalar();
    return !number || graph::fits(*number, graph::promote(a.dtype(), *number)) ||
           graph::to_double(*number) * side < 0;
  };
  const Array raised = low && binds(*low, -1) ? maximum(a, *low) : a;
  return high && binds(*high, 1) ? minimum(raised, *high) : raised;
}
// The header's visibility does not reach an explicit instance.
template __attribute__((visibility("default"))) Array clip<>(const Array&,
                                                             const std::optional<Operand>&,
                                                             const std::optional<Operand>&);

Array clip(const Array& a, const Operand& low, const Operand& high) { return clip<>(a, low, high); }

}  // namespace sinter
