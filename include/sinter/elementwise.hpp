// Functions of each element. Operands broadcast and promote as in NumPy; array.hpp has the
// operators.
#pragma once

#include <optional>
#include <vector>

#include <sinter/array.hpp>

#pragma GCC visibility push(default)
namespace sinter {

/// `a + b`.
Array add(const Operand& a, const Operand& b);
/// `a - b`.
Array subtract(const Operand& a, const Operand& b);
/// `a * b`.
Array multiply(const Operand& a, const Operand& b);
/// `a / b`, which is true division.
Array divide(const Operand& a, const Operand& b);
/// `-a`.
Array negative(const Array& a);
/// `+a`.
Array positive(const Array& a);

/// `a == b`.
Array equal(const Operand& a, const Operand& b);
/// `a != b`.
Array not_equal(const Operand& a, const Operand& b);
/// `a < b`.
Array less(const Operand& a, const Operand& b);
/// `a <= b`.
Array less_equal(const Operand& a, const Operand& b);
/// `a > b`.
Array greater(const Operand& a, const Operand& b);
/// `a >= b`.
Array greater_equal(const Operand& a, const Operand& b);

/// `a & b`.
Array bitwise_and(const Operand& a, const Operand& b);
/// `a | b`.
Array bitwise_or(const Operand& a, const Operand& b);
/// `a ^ b`.
Array bitwise_xor(const Operand& a, const Operand& b);
/// `~a`.
Array bitwise_invert(const Array& a);
/// `a << b`.
Array bitwise_left_shift(const Operand& a, const Operand& b);
/// `a >> b`.
Array bitwise_right_shift(const Operand& a, const Operand& b);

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
/// 10 to the power of `a`.
Array exp10(const Array& a);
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
/// `log(exp(a) + exp(b))` without overflow on the way.
Array logaddexp(const Operand& a, const Operand& b);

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
/// `sin(πa) / (πa)`, which is 1 at zero and 0 at every other whole number.
Array sinc(const Array& a);
/// Degrees as radians.
Array deg2rad(const Array& a);
/// Radians as degrees.
Array rad2deg(const Array& a);

/// The polynomial at `x`, by Horner's rule. The first axis of `coefficients` runs from the highest
/// power down.
Array polyval(const Array& coefficients, const Operand& x);
/// The same with C++ numbers, which are weak: `polyval({3, 0, 1}, x)` keeps the precision of `x`.
Array polyval(const std::vector<double>& coefficients, const Array& x);

/// Rounds down. Here and below, each part of a complex number is rounded.
Array floor(const Array& a);
/// Rounds up.
Array ceil(const Array& a);
/// Rounds toward zero.
Array trunc(const Array& a);
/// Rounds to the nearest whole number, and halves to the even one.
Array round(const Array& a);
/// Rounds to `decimals` places after the point, or before it if that is negative.
Array round(const Array& a, int decimals);
/// `round`, but integers give floats.
Array rint(const Array& a);

/// What `modf` gives. Both parts have the sign of the input.
struct ModfResult {
  Array fractional;
  Array integral;
};

/// The parts after and before the point.
ModfResult modf(const Array& a);

/// What `frexp` gives. Zero, infinity and NaN are their own mantissa, with exponent 0.
struct FrexpResult {
  Array mantissa;  ///< At least 0.5 and below 1 in magnitude.
  Array exponent;  ///< int32.
};

/// Splits `a` into a mantissa and a power of 2.
FrexpResult frexp(const Array& a);
/// `a` times 2 to the power of the integer `exponent`.
Array ldexp(const Operand& a, const Operand& exponent);
/// The neighbour of `a` in its dtype, in the direction of `b`.
Array nextafter(const Operand& a, const Operand& b);

/// The same bytes read as `dtype`: NumPy's `a.view(dtype)`. Another width scales the last axis.
Array bit_cast(const Array& a, DType dtype);

/// Whether each element is NaN.
Array isnan(const Array& a);
/// Whether each element is infinite.
Array isinf(const Array& a);
/// Whether each element is +infinity.
Array isposinf(const Array& a);
/// Whether each element is −infinity.
Array isneginf(const Array& a);
/// Whether each element is neither infinite nor NaN.
Array isfinite(const Array& a);
/// Whether the sign bit is set, as it is for −0.
Array signbit(const Array& a);
/// Whether each element is zero.
Array logical_not(const Array& a);

/// What `nan_to_num` puts in place of each kind of element.
struct NanToNumOptions {
  double nan = 0;
  std::optional<double> posinf = {};  ///< By default the largest finite number.
  std::optional<double> neginf = {};  ///< By default the most negative one.
};

/// `a` with NaN and the infinities replaced, in each part of a complex number.
Array nan_to_num(const Array& a, const NanToNumOptions& options = {});

/// Options of `isclose` and `allclose`.
struct CloseOptions {
  double rtol = 1e-5;      ///< The tolerance as a share of `abs(b)`.
  double atol = 1e-8;      ///< Added to that.
  bool equal_nan = false;  ///< NaN is close to NaN.
};

/// Whether `abs(a - b) <= atol + rtol * abs(b)`. An infinity is close only to itself.
Array isclose(const Operand& a, const Operand& b, const CloseOptions& options = {});
/// Whether `isclose` holds throughout. Evaluates and waits.
bool allclose(const Operand& a, const Operand& b, const CloseOptions& options = {});

/// Options of `array_equal`.
struct EqualOptions {
  bool equal_nan = false;  ///< NaN equals NaN.
};

/// Whether the shapes and all the elements are equal; the dtypes may differ. Evaluates and waits.
bool array_equal(const Array& a, const Array& b, EqualOptions options = {});

/// The real part.
Array real(const Array& a);
/// The imaginary part; zeros for real input.
Array imag(const Array& a);
/// The complex conjugate.
Array conj(const Array& a);
/// The angle from the positive real axis, from −π to π.
Array angle(const Array& a);
/// The complex numbers with these parts, which keep their infinities and signed zeros.
Array make_complex(const Operand& re, const Operand& im);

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
/// The larger of each pair, passing over a NaN.
Array fmax(const Operand& a, const Operand& b);
/// The smaller of each pair, passing over a NaN.
Array fmin(const Operand& a, const Operand& b);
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

/// What `divmod` gives.
struct DivmodResult {
  Array quotient;
  Array remainder;
};

/// `floor_divide` and `remainder` together.
DivmodResult divmod(const Operand& a, const Operand& b);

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
/// The choice for the first of `conditions` that holds, and `otherwise` where none does.
Array select(const std::vector<Array>& conditions, const std::vector<Operand>& choices,
             const Operand& otherwise = 0);
/// The same with a vector of arrays. As a template it yields to the form above.
template <class = void>
Array select(const std::vector<Array>& conditions, const std::vector<Array>& choices,
             const Operand& otherwise = 0) {
  return select(conditions, std::vector<Operand>(choices.begin(), choices.end()), otherwise);
}
/// 0 where `a` is negative, 1 where it is positive, and `at_zero` where it is zero.
Array heaviside(const Operand& a, const Operand& at_zero);
/// `a` held between `low` and `high`.
Array clip(const Array& a, const Operand& low, const Operand& high);
/// The same with a bound left out: `clip(a, {}, 1)`. As a template it yields to the form above.
template <class = void>
Array clip(const Array& a, const std::optional<Operand>& low, const std::optional<Operand>& high);

}  // namespace sinter
#pragma GCC visibility pop
