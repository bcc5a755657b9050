// Functions of each element. Operands broadcast and promote as in NumPy; array.hpp has the
// operators.
#pragma once

#include <sinter/array.hpp>

namespace sinter {

/// The absolute value; real for complex input.
Array abs(const Array& a);
/// −1, 0 or 1 by sign, NaN for NaN, and `z / |z|` for complex input.
Array sign(const Array& a);
/// `a * a`.
Array square(const Array& a);
/// `1 / a` in the dtype of `a`, so integers truncate.
Array reciprocal(const Array& a);
/// The square root.
Array sqrt(const Array& a);
/// `1 / sqrt(a)`.
Array rsqrt(const Array& a);
/// The cube root.
Array cbrt(const Array& a);

/// e to the power of `a`.
Array exp(const Array& a);
/// 2 to the power of `a`.
Array exp2(const Array& a);
/// `exp(a) - 1`, accurate near zero.
Array expm1(const Array& a);
/// The natural logarithm.
Array log(const Array& a);
/// The base-2 logarithm.
Array log2(const Array& a);
/// The base-10 logarithm.
Array log10(const Array& a);
/// `log(1 + a)`, accurate near zero.
Array log1p(const Array& a);

/// The sine of radians.
Array sin(const Array& a);
/// The cosine of radians.
Array cos(const Array& a);
/// The tangent of radians.
Array tan(const Array& a);
/// The inverse sine.
Array asin(const Array& a);
/// The inverse cosine.
Array acos(const Array& a);
/// The inverse tangent.
Array atan(const Array& a);
/// The hyperbolic sine.
Array sinh(const Array& a);
/// The hyperbolic cosine.
Array cosh(const Array& a);
/// The hyperbolic tangent.
Array tanh(const Array& a);
/// The inverse hyperbolic sine.
Array asinh(const Array& a);
/// The inverse hyperbolic cosine.
Array acosh(const Array& a);
/// The inverse hyperbolic tangent.
Array atanh(const Array& a);
/// The error function.
Array erf(const Array& a);
/// `1 - erf(a)`, accurate for large `a`.
Array erfc(const Array& a);

/// Rounds down.
Array floor(const Array& a);
/// Rounds up.
Array ceil(const Array& a);
/// Rounds toward zero.
Array trunc(const Array& a);
/// Rounds to the nearest whole number, and halves to the even one.
Array round(const Array& a);

/// Whether each element is NaN.
Array isnan(const Array& a);
/// Whether each element is infinite.
Array isinf(const Array& a);
/// Whether each element is neither infinite nor NaN.
Array isfinite(const Array& a);
/// Whether the sign bit is set, as it is for −0.
Array signbit(const Array& a);
/// Whether each element is zero.
Array logical_not(const Array& a);

/// The real part.
Array real(const Array& a);
/// The imaginary part; zeros for real input.
Array imag(const Array& a);
/// The complex conjugate.
Array conj(const Array& a);

/// `a` to the power of `b`.
Array pow(const Operand& a, const Operand& b);
/// `a / b` rounded down. An integer divided by zero gives 0.
Array floor_divide(const Operand& a, const Operand& b);
/// What `floor_divide` leaves, with the sign of `b`.
Array remainder(const Operand& a, const Operand& b);
/// What truncating division leaves, with the sign of `a`.
Array fmod(const Operand& a, const Operand& b);
/// The larger of each pair, or NaN if either is NaN.
Array maximum(const Operand& a, const Operand& b);
/// The smaller of each pair, or NaN if either is NaN.
Array minimum(const Operand& a, const Operand& b);
/// The angle of the point with ordinate `a` and abscissa `b`.
Array atan2(const Operand& a, const Operand& b);
/// `sqrt(a * a + b * b)` without overflow on the way.
Array hypot(const Operand& a, const Operand& b);
/// The magnitude of `a` with the sign of `b`.
Array copysign(const Operand& a, const Operand& b);
/// Whether both are nonzero.
Array logical_and(const Operand& a, const Operand& b);
/// Whether either is nonzero.
Array logical_or(const Operand& a, const Operand& b);
/// Whether exactly one is nonzero.
Array logical_xor(const Operand& a, const Operand& b);

/// An array with an array or a number.
template <class A, class B>
concept ArrayOperands = std::convertible_to<A, Operand> && std::convertible_to<B, Operand> &&
                        (std::same_as<A, Array> || std::same_as<B, Array>);

/// `logical_and` and `logical_or`. As templates they match exactly, so the built-in operators,
/// which would convert an array to `bool`, are never chosen.
template <class A, class B>
  requires ArrayOperands<A, B>
Array operator&&(const A& a, const B& b) {
  return logical_and(a, b);
}
template <class A, class B>
  requires ArrayOperands<A, B>
Array operator||(const A& a, const B& b) {
  return logical_or(a, b);
}

/// `a` where `condition` is nonzero, and `b` elsewhere.
Array where(const Operand& condition, const Operand& a, const Operand& b);
/// `a` held between `low` and `high`.
Array clip(const Array& a, const Operand& low, const Operand& high);

}  // namespace sinter
