#include <sinter/creation.hpp>
#include <sinter/elementwise.hpp>

#include "graph/ops/map.hpp"

namespace sinter {
namespace {

using graph::map;
using graph::Op;
using graph::Operation;

Array rounded(const char* name, Op op, const Array& a) {
  return graph::is_inexact(a.dtype()) ? map(name, op, a) : a;
}

Operand truth(const Operand& operand) {
  if (operand.array()) return operand.array()->astype(bool_);
  return graph::make_literal(*operand.scalar(), bool_) != graph::Literal{};
}

Array logical(const char* name, Op op, const Operand& a, const Operand& b) {
  const Operation operation(name);
  return map(name, op, truth(a), truth(b));
}

}  // namespace

Array abs(const Array& a) { return map("abs", Op::abs, a); }
Array sign(const Array& a) { return map("sign", Op::sign, a); }
Array square(const Array& a) { return map("square", Op::square, a); }
Array reciprocal(const Array& a) { return map("reciprocal", Op::reciprocal, a); }
Array sqrt(const Array& a) { return map("sqrt", Op::sqrt, a); }
Array rsqrt(const Array& a) { return map("rsqrt", Op::rsqrt, a); }
Array cbrt(const Array& a) { return map("cbrt", Op::cbrt, a); }
Array exp(const Array& a) { return map("exp", Op::exp, a); }
Array exp2(const Array& a) { return map("exp2", Op::exp2, a); }
Array expm1(const Array& a) { return map("expm1", Op::expm1, a); }
Array log(const Array& a) { return map("log", Op::log, a); }
Array log2(const Array& a) { return map("log2", Op::log2, a); }
Array log10(const Array& a) { return map("log10", Op::log10, a); }
Array log1p(const Array& a) { return map("log1p", Op::log1p, a); }
Array sin(const Array& a) { return map("sin", Op::sin, a); }
Array cos(const Array& a) { return map("cos", Op::cos, a); }
Array tan(const Array& a) { return map("tan", Op::tan, a); }
Array asin(const Array& a) { return map("asin", Op::asin, a); }
Array acos(const Array& a) { return map("acos", Op::acos, a); }
Array atan(const Array& a) { return map("atan", Op::atan, a); }
Array sinh(const Array& a) { return map("sinh", Op::sinh, a); }
Array cosh(const Array& a) { return map("cosh", Op::cosh, a); }
Array tanh(const Array& a) { return map("tanh", Op::tanh, a); }
Array asinh(const Array& a) { return map("asinh", Op::asinh, a); }
Array acosh(const Array& a) { return map("acosh", Op::acosh, a); }
Array atanh(const Array& a) { return map("atanh", Op::atanh, a); }
Array erf(const Array& a) { return map("erf", Op::erf, a); }
Array erfc(const Array& a) { return map("erfc", Op::erfc, a); }
Array isnan(const Array& a) { return map("isnan", Op::isnan, a); }
Array isinf(const Array& a) { return map("isinf", Op::isinf, a); }
Array isfinite(const Array& a) { return map("isfinite", Op::isfinite, a); }
Array signbit(const Array& a) { return map("signbit", Op::signbit, a); }

Array floor(const Array& a) { return rounded("floor", Op::floor, a); }
Array ceil(const Array& a) { return rounded("ceil", Op::ceil, a); }
Array trunc(const Array& a) { return rounded("trunc", Op::trunc, a); }
Array round(const Array& a) {
  return a.dtype() == bool_ ? a.astype(float16) : rounded("round", Op::round, a);
}

Array real(const Array& a) { return graph::is_complex(a.dtype()) ? map("real", Op::real, a) : a; }
Array conj(const Array& a) {
  if (a.dtype() == bool_) return a.astype(int8);
  return graph::is_complex(a.dtype()) ? map("conj", Op::conj, a) : a;
}
Array imag(const Array& a) {
  return graph::is_complex(a.dtype()) ? map("imag", Op::imag, a) : zeros_like(a);
}

Array floor_divide(const Operand& a, const Operand& b) {
  return map("floor_divide", Op::floor_divide, a, b);
}
Array remainder(const Operand& a, const Operand& b) {
  return map("remainder", Op::remainder, a, b);
}
Array fmod(const Operand& a, const Operand& b) { return map("fmod", Op::fmod, a, b); }
Array maximum(const Operand& a, const Operand& b) { return map("maximum", Op::maximum, a, b); }
Array minimum(const Operand& a, const Operand& b) { return map("minimum", Op::minimum, a, b); }
Array atan2(const Operand& a, const Operand& b) { return map("atan2", Op::atan2, a, b); }
Array hypot(const Operand& a, const Operand& b) { return map("hypot", Op::hypot, a, b); }
Array copysign(const Operand& a, const Operand& b) { return map("copysign", Op::copysign, a, b); }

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
  const Operation operation("logical_not");
  return ~a.astype(bool_);
}

Array where(const Operand& condition, const Operand& a, const Operand& b) {
  const Operation operation("where");
  const DType dtype = graph::common_dtype(a, b);
  const Device device = graph::device_of({&condition, &a, &b});
  const Array choice = graph::as_array(condition, bool_, device);
  const Array first = graph::as_array(a, dtype, device);
  const Array second = graph::as_array(b, dtype, device);
  const Shape shape =
      graph::broadcast(choice.shape(), graph::broadcast(first.shape(), second.shape()));
  return make_node(graph::Map{Op::select}, dtype, shape, {choice, first, second});
}

Array clip(const Array& a, const Operand& low, const Operand& high) {
  const Operation operation("clip");
  // A bound beyond an integer dtype's range on its own side clips nothing.
  const auto binds = [&](const Operand& bound, double side) {
    const Scalar* number = bound.scalar();
    return !number || graph::fits(*number, graph::promote(a.dtype(), *number)) ||
           graph::to_double(*number) * side < 0;
  };
  const Array raised = binds(low, -1) ? maximum(a, low) : a;
  return binds(high, 1) ? minimum(raised, high) : raised;
}

}  // namespace sinter
