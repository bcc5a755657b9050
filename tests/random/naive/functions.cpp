#include "tests/random/naive/functions.hpp"

#include <algorithm>
#include <cmath>
#include <map>
#include <numbers>

namespace sinter::naive {
namespace {

using Complex = std::complex<Wide>;
using enum Course;
using enum Integers;

#define OF(Type, formula) [](Type a, [[maybe_unused]] Type b) -> Type { return (formula); }
#define FLOATS(formula) OF(Wide, formula)
#define WHOLES(formula) OF(Whole, formula)
#define BOTH(formula) FLOATS(formula), WHOLES(formula)
// Rounding to `Wide` and then to float64 would round twice. From float64 to float32 does no harm.
#define DOUBLES(op) FLOATS(static_cast<double>(a) op static_cast<double>(b))
#define LIBM(name, ulps, course) \
  {#name, "if", FLOATS(std::name(a)), nullptr, ulps, course, become_floats}
#define COMPLEX_LIBM(name, ulps, course)                                  \
  {#name,         "ifc", FLOATS(std::name(a)),     nullptr, ulps, course, \
   become_floats, false, OF(Complex, std::name(a))}

template <class T>
bool differ_in_sign(T rest, T divisor) {
  return rest != 0 && (rest < 0) != (divisor < 0);
}

Wide float_remainder(Wide a, Wide b) {
  const Wide rest = std::fmod(a, b);
  if (rest == 0) return std::copysign(Wide{0}, b);
  return differ_in_sign(rest, b) ? static_cast<double>(rest) + static_cast<double>(b) : rest;
}

Wide float_quotient(Wide a, Wide b) {
  if (b == 0) return a / b;
  const Wide rest = std::fmod(a, b);
  const Wide quotient = std::round((a - rest) / b) - differ_in_sign(rest, b);
  return quotient == 0 ? std::copysign(Wide{0}, a / b) : quotient;
}

Whole whole_quotient(Whole a, Whole b) { return b == 0 ? 0 : a / b - differ_in_sign(a % b, b); }

// The low 64 bits, which are all that any dtype keeps.
Whole low_product(Whole a, Whole b) {
  const std::uint64_t bits = static_cast<std::uint64_t>(a) * static_cast<std::uint64_t>(b);
  return bits;
}

Whole whole_power(Whole base, Whole exponent) {
  if (exponent < 0 && base != 1 && base != -1) return 0;
  if (exponent == 0) return 1;
  const Whole root = whole_power(base, exponent / 2);
  return low_product(low_product(root, root), exponent % 2 != 0 ? base : 1);
}

Wide gelu_tanh(Wide x) {
  const Wide inner = std::sqrt(2 / std::numbers::pi_v<Wide>) * (x + 0.044715L * x * x * x);
  return x == -HUGE_VALL ? -0.0L : x / (1 + std::exp(-2 * inner));
}

constexpr Function functions[] = {
    {"add", "bifc", DOUBLES(+), WHOLES(a + b)},
    {"subtract", "ifc", DOUBLES(-), WHOLES(a - b)},
    {"multiply", "bifc", DOUBLES(*), WHOLES(low_product(a, b))},
    {"divide", "ifc", DOUBLES(/), nullptr, 0, monotone, become_float64, false, OF(Complex, a / b)},
    {"floor_divide", "if", float_quotient, whole_quotient, 4, jumps},
    {"remainder", "if", float_remainder, WHOLES(b == 0 ? 0 : a - b * whole_quotient(a, b)), 0,
     jumps},
    {"fmod", "if", FLOATS(std::fmod(a, b)), WHOLES(b == 0 ? 0 : a % b), 0, jumps},
    {"pow", "if", FLOATS(std::pow(a, b)), whole_power, 8, power},
    {"maximum", "bif", FLOATS(std::isnan(a) || a > b ? a : b), WHOLES(std::max(a, b)), 0, choice},
    {"minimum", "bif", FLOATS(std::isnan(a) || a < b ? a : b), WHOLES(std::min(a, b)), 0, choice},
    {"atan2", "f", FLOATS(std::atan2(a, b)), nullptr, 4},
    {"hypot", "f", FLOATS(std::hypot(a, b)), nullptr, 4},
    {"copysign", "f", FLOATS(std::copysign(a, b))},
    {"equal", "bifc", BOTH(a == b), 0, jumps, stay, true},
    {"not_equal", "bifc", BOTH(a != b), 0, jumps, stay, true},
    {"less", "bif", BOTH(a < b), 0, monotone, stay, true},
    {"less_equal", "bif", BOTH(a <= b), 0, monotone, stay, true},
    {"greater", "bif", BOTH(a > b), 0, monotone, stay, true},
    {"greater_equal", "bif", BOTH(a >= b), 0, monotone, stay, true},
    {"bitwise_and", "bi", nullptr, WHOLES(a& b)},
    {"bitwise_or", "bi", nullptr, WHOLES(a | b)},
    {"bitwise_xor", "bi", nullptr, WHOLES(a ^ b)},
    {"bitwise_left_shift", "i", nullptr, WHOLES(b < 0 || b > 63 ? 0 : a << b)},
    {"bitwise_right_shift", "i", nullptr, WHOLES(a >> (b < 0 || b > 64 ? 64 : b))},
    {"bitwise_invert", "i", nullptr, WHOLES(~a)},
    {"logical_not", "bif", BOTH(a == 0), 0, monotone, stay, true},
    {"negative", "ifc", BOTH(-a)},
    {"abs", "bifc", FLOATS(std::abs(a)), WHOLES(a < 0 ? -a : a)},
    {"sign", "if", FLOATS(std::isnan(a) ? a : (a > 0) - (a < 0)), WHOLES((a > 0) - (a < 0))},
    {"square", "ifc", FLOATS(double(a) * double(a)), WHOLES(low_product(a, a))},
    {"reciprocal", "if", FLOATS(1 / double(a)), WHOLES(a == 0 ? 0 : 1 / a)},
    {"sqrt", "ifc", FLOATS(std::sqrt(double(a))), nullptr, 0, monotone, become_floats, false,
     OF(Complex, std::sqrt(a))},
    {"rsqrt", "f", FLOATS(1 / std::sqrt(a)), nullptr, 4},
    {"exp10", "f", FLOATS(std::pow(Wide{10}, a)), nullptr, 4},
    {"nn::gelu_tanh", "f", FLOATS(gelu_tanh(a)), nullptr, 16, waves},
    {"floor", "f", FLOATS(std::floor(a))},
    {"ceil", "f", FLOATS(std::ceil(a))},
    {"trunc", "f", FLOATS(std::trunc(a))},
    {"round", "f", FLOATS(std::rint(a))},
    {"isnan", "f", FLOATS(std::isnan(a)), nullptr, 0, monotone, stay, true},
    {"isinf", "f", FLOATS(std::isinf(a)), nullptr, 0, monotone, stay, true},
    {"isfinite", "f", FLOATS(std::isfinite(a)), nullptr, 0, monotone, stay, true},
    {"signbit", "f", FLOATS(std::signbit(a)), nullptr, 0, monotone, stay, true},
    {"real", "c"},
    {"imag", "c"},
    {"conj", "c"},
    COMPLEX_LIBM(exp, 4, monotone),
    COMPLEX_LIBM(log, 4, monotone),
    COMPLEX_LIBM(sin, 4, waves),
    LIBM(cos, 4, waves),
    LIBM(tan, 4, waves),
    LIBM(cbrt, 4, monotone),
    LIBM(exp2, 4, monotone),
    LIBM(expm1, 4, monotone),
    LIBM(log2, 4, monotone),
    LIBM(log10, 4, monotone),
    LIBM(log1p, 4, monotone),
    LIBM(asin, 4, monotone),
    LIBM(acos, 4, monotone),
    LIBM(atan, 4, monotone),
    LIBM(sinh, 4, monotone),
    LIBM(cosh, 4, monotone),
    LIBM(tanh, 4, monotone),
    LIBM(asinh, 4, monotone),
    LIBM(acosh, 4, monotone),
    LIBM(atanh, 4, monotone),
    LIBM(erf, 4, monotone),
    LIBM(erfc, 5, monotone),
};

}  // namespace

const Function& function_named(std::string_view name) {
  static const auto by_name = [] {
    std::map<std::string_view, const Function*> all;
    for (const Function& function : functions) all[function.name] = &function;
    return all;
  }();
  return *by_name.at(name);
}

}  // namespace sinter::naive
