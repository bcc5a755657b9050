#include <sinter/elementwise.hpp>

#include "graph/ops/map.hpp"

namespace sinter {
namespace {

using graph::map;
using graph::Op;
using graph::Operation;

Array& assign(const char* name, Op op, Array& a, const Operand& b) {
  const Operation operation(name);
  const Array result = map(name, op, a, b);
  if (result.shape() != a.shape()) {
    graph::fail<ShapeError>("a result of shape {} does not fit the left side's {}; use plain =",
                            result.shape(), a.shape());
  }
  graph::require_within_kind(result.dtype(), a.dtype());
  return a = result.astype(a.dtype());
}

}  // namespace

Array operator+(const Array& a) {
  const Operation operation("operator+");
  if (a.dtype() == bool_) graph::fail<DTypeError>("not defined for bool; convert with astype");
  return a;
}
Array operator-(const Array& a) { return map("operator-", Op::negate, a); }
Array operator~(const Array& a) { return map("operator~", Op::invert, a); }
Array operator!(const Array& a) { return logical_not(a); }

Array operator+(Operand a, Operand b) {
  return map("operator+", Op::add, std::move(a), std::move(b));
}
Array operator-(Operand a, Operand b) {
  return map("operator-", Op::subtract, std::move(a), std::move(b));
}
Array operator*(Operand a, Operand b) {
  return map("operator*", Op::multiply, std::move(a), std::move(b));
}
Array operator/(Operand a, Operand b) {
  return map("operator/", Op::divide, std::move(a), std::move(b));
}
Array operator%(Operand a, Operand b) {
  return map("operator%", Op::remainder, std::move(a), std::move(b));
}
Array operator&(Operand a, Operand b) {
  return map("operator&", Op::bitwise_and, std::move(a), std::move(b));
}
Array operator|(Operand a, Operand b) {
  return map("operator|", Op::bitwise_or, std::move(a), std::move(b));
}
Array operator^(Operand a, Operand b) {
  return map("operator^", Op::bitwise_xor, std::move(a), std::move(b));
}
Array operator<<(Operand a, Operand b) {
  return map("operator<<", Op::left_shift, std::move(a), std::move(b));
}
Array operator>>(Operand a, Operand b) {
  return map("operator>>", Op::right_shift, std::move(a), std::move(b));
}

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
