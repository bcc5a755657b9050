#include <sinter/creation.hpp>
#include <sinter/elementwise.hpp>

#include "tests/reference/call_table.hpp"

namespace sinter::reference {
namespace {

std::optional<Operand> bound(const Arguments& a, std::size_t i) {
  return a.words.at(i) == "none" ? std::nullopt : std::optional(a.operand(i));
}

CloseOptions closeness(const Arguments& a) {
  if (!a.has(2)) return {};
  return {.rtol = a.real(2), .atol = a.real(3), .equal_nan = a.flag(4)};
}

NanToNumOptions replacements(const Arguments& a) {
  if (!a.has(1)) return {};
  return {.nan = a.real(1), .posinf = a.real(2), .neginf = a.real(3)};
}

// clang-format off
const CallTable table{
    BINARY(add), BINARY(subtract), BINARY(multiply), BINARY(divide), BINARY(equal),
    BINARY(not_equal), BINARY(less), BINARY(less_equal), BINARY(greater), BINARY(greater_equal),
    BINARY(bitwise_and), BINARY(bitwise_or), BINARY(bitwise_xor), BINARY(bitwise_left_shift),
    BINARY(bitwise_right_shift), UNARY(bitwise_invert),
    OP("negative.named", negative(a.array(0))), OP("positive.named", positive(a.array(0))),

    UNARY(exp10), UNARY(sinc), UNARY(rint), UNARY(angle), UNARY(deg2rad), UNARY(rad2deg),
    UNARY(isposinf), UNARY(isneginf),
    BINARY(fmin), BINARY(fmax), BINARY(ldexp), BINARY(logaddexp), BINARY(nextafter),
    BINARY(make_complex),
    OP("frexp.mantissa", frexp(a.array(0)).mantissa),
    OP("frexp.exponent", frexp(a.array(0)).exponent),
    OP("modf.fractional", modf(a.array(0)).fractional),
    OP("modf.integral", modf(a.array(0)).integral),
    OP("divmod.quotient", divmod(a.operand(0), a.operand(1)).quotient),
    OP("divmod.remainder", divmod(a.operand(0), a.operand(1)).remainder),
    OP("round.decimals", round(a.array(0), static_cast<int>(a.integer(1)))),
    OP("clip.optional", clip(a.array(0), bound(a, 1), bound(a, 2))),
    OP("polyval", polyval(a.array(0), a.operand(1))),
    OP("polyval.numbers", polyval({a.real(0), a.real(1), a.real(2)}, a.array(3))),
    OP("nan_to_num", nan_to_num(a.array(0), replacements(a))),
    OP("bit_cast", bit_cast(a.array(0), a.dtype(1))),
    OP("isclose", isclose(a.operand(0), a.operand(1), closeness(a))),
    OP("allclose", array(allclose(a.operand(0), a.operand(1), closeness(a)))),
    OP("array_equal", array(array_equal(a.array(0), a.array(1), {.equal_nan = a.flag(2)}))),
};
// clang-format on

}  // namespace
}  // namespace sinter::reference
