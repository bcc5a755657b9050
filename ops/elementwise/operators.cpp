#include <sinter/elementwise.hpp>

#include "ops/core/lift.hpp"
#include "ops/core/map.hpp"

namespace sinter {
namespace {

using graph::ApiScope;
using graph::Op;
using ops::map;

Array& assign(const char* name, Op op, Array& a, const Operand& b) {
  const ApiScope scope(name, ApiScope::InAnyFloatMode{});
  const Array result = ops::map(name, op, a, b);
  if (!ops::have_one_shape(result, a)) {
    graph::fail<ShapeError>("a result of shape {} does not fit the left side's {}; use plain =",
                            result.shape(), a.shape());
  }
  graph::require_within_kind(result.dtype(), a.dtype());
  return a = result.astype(a.dtype());
}

}  // namespace

Array positive(const Array& a) {
  const ApiScope scope("positive");
  if (a.dtype() == bool_) graph::fail<DTypeError>("not defined for bool; convert with astype");
  return a;
}
Array negative(const Array& a) { return ops::map("negative", Op::negate, a); }
Array bitwise_invert(const Array& a) { return ops::map("bitwise_invert", Op::invert, a); }

Array add(const Operand& a, const Operand& b) { return ops::map("add", Op::add, a, b); }
Array subtract(const Operand& a, const Operand& b) {
  return ops::map("subtract", Op::subtract, a, b);
}
Array multiply(const Operand& a, const Operand& b) {
  return ops::map("multiply", Op::multiply, a, b);
}
Array divide(const Operand& a, const Operand& b) { return ops::map("divide", Op::divide, a, b); }
Array bitwise_and(const Operand& a, const Operand& b) {
  return ops::map("bitwise_and", Op::bitwise_and, a, b);
}
Array bitwise_or(const Operand& a, const Operand& b) {
  return ops::map("bitwise_or", Op::bitwise_or, a, b);
}
Array bitwise_xor(const Operand& a, const Operand& b) {
  return ops::map("bitwise_xor", Op::bitwise_xor, a, b);
}
Array bitwise_left_shift(const Operand& a, const Operand& b) {
  return ops::map("bitwise_left_shift", Op::left_shift, a, b);
}
Array bitwise_right_shift(const Operand& a, const Operand& b) {
  return ops::map("bitwise_right_shift", Op::right_shift, a, b);
}

// These are declared as friends, which the header's visibility does not reach.
#pragma GCC visibility push(default)
Array operator+(const Array& a) {
  const ApiScope scope("operator+");
  return positive(a);
}
Array operator-(const Array& a) { return ops::map("operator-", Op::negate, a); }
Array operator~(const Array& a) { return ops::map("operator~", Op::invert, a); }
Array operator!(const Array& a) { return logical_not(a); }

Array operator+(Operand a, Operand b) {
  return ops::map("operator+", Op::add, std::move(a), std::move(b));
}
Array operator-(Operand a, Operand b) {
  return ops::map("operator-", Op::subtract, std::move(a), std::move(b));
}
Array operator*(Operand a, Operand b) {
  return ops::map("operator*", Op::multiply, std::move(a), std::move(b));
}
Array operator/(Operand a, Operand b) {
  return ops::map("operator/", Op::divide, std::move(a), std::move(b));
}
Array operator%(Operand a, Operand b) {
  return ops::map("operator%", Op::remainder, std::move(a), std::move(b));
}
Array operator&(Operand a, Operand b) {
  return ops::map("operator&", Op::bitwise_and, std::move(a), std::move(b));
}
Array operator|(Operand a, Operand b) {
  return ops::map("operator|", Op::bitwise_or, std::move(a), std::move(b));
}
Array operator^(Operand a, Operand b) {
  return ops::map("operator^", Op::bitwise_xor, std::move(a), std::move(b));
}
Array operator<<(Operand a, Operand b) {
  return ops::map("operator<<", Op::left_shift, std::move(a), std::move(b));
}
Array operator>>(Operand a, Operand b) {
  return ops::map("operator>>", Op::right_shift, std::move(a), std::move(b));
}
#pragma GCC visibility pop

Array& Array::operator+=(const Operand& b) & { return assign("operator+=", Op::add, *this, b); }
Array& Array::operator-=(const Operand& b) & {
  return assign("operator-=", Op::subtract, *this, b);
}
Array& Array::operator*=(const Operand& b) & {
  return assign("operator*=", Op::multiply, *this, b);
}
Array& Array::operator/=(const Operand& b) & { return assign("operator/=", Op::divide, *this, b); }
Array& Array::operator%=(const Operand& b) & {
  return assign("operator%=", Op::remainder, *this, b);
}
Array& Array::operator&=(const Operand& b) & {
  return assign("operator&=", Op::bitwise_and, *this, b);
}
Array& Array::operator|=(const Operand& b) & {
  return assign("operator|=", Op::bitwise_or, *this, b);
}
Array& Array::operator^=(const Operand& b) & {
  return assign("operator^=", Op::bitwise_xor, *this, b);
}
Array& Array::operator<<=(const Operand& b) & {
  return assign("operator<<=", Op::left_shift, *this, b);
}
Array& Array::operator>>=(const Operand& b) & {
  return assign("operator>>=", Op::right_shift, *this, b);
}

Array& Array::operator++() & { return *this += 1; }
Array& Array::operator--() & { return *this -= 1; }

Array Array::operator++(int) & {
  Array before = *this;
  ++*this;
  return before;
}

Array Array::operator--(int) & {
  Array before = *this;
  --*this;
  return before;
}

}  // namespace sinter
