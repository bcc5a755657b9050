#include "graph/ops/map.hpp"

namespace sinter::graph {
namespace {

DType promoted(DType common, Promote rule) {
  switch (rule) {
    case Promote::to_number: return common == bool_ ? int8 : common;
    case Promote::to_inexact: return inexact_dtype(common);
    case Promote::to_float64: return is_inexact(common) ? common : float64;
    case Promote::none: break;
  }
  return common;
}

std::string_view remedy(Op op, DType dtype) {
  if (op == Op::bitwise_xor) return "^ is exclusive or, so for a power call pow";
  if (dtype == bool_ && op == Op::subtract) return "use ^ for exclusive or, or convert with astype";
  if (dtype == bool_ && op == Op::negate) return "use ! to invert, or convert with astype";
  return is_complex(dtype) ? "take real, imag or abs first" : "convert with astype";
}

DType operand_dtype(Op op, DType common) {
  const DType dtype = promoted(common, info(op).promote);
  if (!info(op).accepts(category(dtype))) {
    fail<DTypeError>("not defined for {}; {}", dtype, remedy(op, dtype));
  }
  return dtype;
}

DType result_dtype(Op op, DType operands) {
  const Yields yields = info(op).yields;
  return yields == Yields::boolean ? bool_
         : yields == Yields::real  ? real_dtype(operands)
                                   : operands;
}

}  // namespace

Array constant(const Scalar& number, DType dtype, Device device) {
  return make_leaf(Constant{make_literal(number, dtype)}, dtype, {}, device);
}

Array fill(const Shape& shape, const Scalar& number, DType dtype, Device device) {
  return make_node(Map{Op::copy}, dtype, shape, {constant(number, dtype, device)});
}

DType common_dtype(const Operand& a, const Operand& b) {
  if (a.array() && b.array()) return result_type(a.array()->dtype(), b.array()->dtype());
  if (b.array()) return promote(b.array()->dtype(), *a.scalar());
  return promote(a.array() ? a.array()->dtype() : default_dtype(*a.scalar()), *b.scalar());
}

Device device_of(std::initializer_list<const Operand*> operands) {
  for (const Operand* operand : operands) {
    if (operand->array()) return operand->array()->device();
  }
  return default_device();
}

Array as_array(const Operand& operand, DType dtype, Device device) {
  if (operand.array()) return operand.array()->astype(dtype);
  return constant(*operand.scalar(), dtype, device);
}

Array map(const char* name, Op op, const Array& a) {
  const Operation operation(name);
  const DType dtype = operand_dtype(op, a.dtype());
  return make_node(Map{op}, result_dtype(op, dtype), a.shape(), {a.astype(dtype)});
}

Array map(const char* name, Op op, const Operand& a, const Operand& b) {
  const Operation operation(name);
  DType common = common_dtype(a, b);
  if (info(op).promote == Promote::to_inexact && !is_inexact(common) && a.array() && b.array()) {
    // Each converts to a float by itself: int8 with uint8 gives float16, not int16's float32.
    common = result_type(inexact_dtype(a.array()->dtype()), inexact_dtype(b.array()->dtype()));
  }
  if (a.array() && b.array() && is_inexact(common) && !info(op).accepts(Category::floating) &&
      !is_inexact(a.array()->dtype()) && !is_inexact(b.array()->dtype())) {
    fail<DTypeError>("no integer dtype holds both {} and {}; convert one with astype",
                     a.array()->dtype(), b.array()->dtype());
  }
  const DType dtype = operand_dtype(op, common);
  const Device device = device_of({&a, &b});
  const Array left = as_array(a, dtype, device);
  const Array right = as_array(b, dtype, device);
  return make_node(Map{op}, result_dtype(op, dtype), broadcast(left.shape(), right.shape()),
                   {left, right});
}

}  // namespace sinter::graph
