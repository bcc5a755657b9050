#include "ops/core/map.hpp"

#include "graph/tape.hpp"
#include "ops/core/lift.hpp"

namespace sinter::ops {
namespace {

// What a boolean or integer dtype becomes.
DType promoted(DType common, Promote rule) {
  switch (rule) {
    case Promote::to_number: return common == bool_ ? int8 : common;
    case Promote::to_inexact: return inexact_dtype(common);
    case Promote::to_float64: return float64;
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

[[noreturn, gnu::noinline]] void refuse(Op op, DType dtype) {
  fail<DTypeError>("not defined for {}; {}", dtype, remedy(op, dtype));
}

DType operand_dtype(Op op, DType common) {
  const DType dtype = is_inexact(common) ? common : promoted(common, info(op).promote);
  if (!info(op).accepts(category(dtype))) refuse(op, dtype);
  return dtype;
}

DType result_dtype(Op op, DType operands) {
  switch (info(op).yields) {
    case Yields::boolean: return bool_;
    case Yields::real: return real_dtype(operands);
    case Yields::complex: return result_type(operands, complex64);
    case Yields::same: break;
  }
  return operands;
}

// The dtype in which two arrays of different dtypes meet.
[[gnu::noinline]] DType mixed_dtype(Op op, DType a, DType b) {
  const DType common = result_type(a, b);
  if (info(op).promote == Promote::to_inexact && !is_inexact(common)) {
    // Each converts to a float by itself: int16 with uint16 gives float32, not int32's float64.
    return result_type(inexact_dtype(a), inexact_dtype(b));
  }
  if (is_inexact(common) && !info(op).accepts(Category::floating) && !is_inexact(a) &&
      !is_inexact(b)) {
    fail<DTypeError>("no integer dtype holds both {} and {}; convert one with astype", a, b);
  }
  return common;
}

// The same for any operands. Numbers are weak, and so come last.
DType mixed_dtype(Op op, std::initializer_list<const Operand*> operands) {
  std::optional<DType> common;
  for (const Operand* operand : operands) {
    if (const Array* array = operand->array())
      common = common ? mixed_dtype(op, *common, array->dtype()) : array->dtype();
  }
  for (const Operand* operand : operands) {
    if (const Scalar* number = operand->scalar())
      common = promote(common.value_or(default_dtype(*number)), *number);
  }
  return common.value();
}

// A loop spends much of its time from here on, so references are moved rather than counted again.

void convert(NodeRef& node, DType dtype) {
  if (node->dtype != dtype) node = Access::node(Access::wrap(std::move(node)).astype(dtype));
}

[[gnu::cold, gnu::noinline]] void record_map(const NodeRef& node, const Scalar* number) {
  std::vector<Array> operands;
  for (Node* operand : node->operands) operands.push_back(Access::wrap(share(operand)));
  record({ApiScope::name(), node->primitive, number ? std::optional(*number) : std::nullopt,
          node->number_side},
         std::move(operands), {Access::wrap(node)});
}

NodeRef recorded(NodeRef node, const Scalar* number = nullptr) {
  const Operands& operands = node->operands;
  if (operands.size() > 0 && (operands[0]->tapes || operands[operands.size() - 1]->tapes))
      [[unlikely]]
    record_map(node, number);
  return node;
}

template <class... Nodes>
NodeRef map_over(const Shape& shape, Op op, NodeRef& first, Nodes&... rest) {
  const DType dtype = result_dtype(op, first->dtype);
  if (element_count(shape) == 0)
    return Access::node(make_stored(nullptr, dtype, shape, first->device));
  NodeRef node(new Node(Map{op}, dtype, shape, first->device));
  node->operands.assign(std::move(first), std::move(rest)...);
  return node;
}

NodeRef map_arrays(Op op, NodeRef a, NodeRef b) {
  const DType dtype =
      operand_dtype(op, a->dtype == b->dtype ? a->dtype : mixed_dtype(op, a->dtype, b->dtype));
  convert(a, dtype);
  convert(b, dtype);
  if (a->device != b->device) require_same_device(Access::wrap(a), Access::wrap(b));
  if (a->shape == b->shape) return recorded(map_over(a->shape, op, a, b));
  const Shape shape = broadcast(a->shape, b->shape);
  check_shape(shape);
  return recorded(map_over(shape, op, a, b));
}

NodeRef map_with_number(Op op, NodeRef a, const Scalar& number, NumberSide side) {
  const DType dtype = operand_dtype(op, promote(a->dtype, number));
  const Literal literal = make_literal(number, compute_dtype(dtype));
  convert(a, dtype);
  NodeRef node = map_over(a->shape, op, a);
  if (node->operands.size() > 0) {
    node->number = literal;
    node->number_side = side;
  }
  return recorded(std::move(node), &number);
}

[[gnu::cold, gnu::noinline]] Array map_lifted(const char* name, Op op, const Operand& a,
                                              const Operand& b) {
  return lift([&](const Operand& x, const Operand& y) { return map(name, op, x, y); }, a, b);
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
  const ApiScope scope(name, ApiScope::InAnyFloatMode{});
  if (Access::stands_in(a)) [[unlikely]]
    return lift_unary(a, [=](const Array& x) { return map(name, op, x); });
  NodeRef node = Access::node(a);
  convert(node, operand_dtype(op, node->dtype));
  return Access::wrap(recorded(map_over(node->shape, op, node)));
}

[[gnu::flatten]] Array map(const char* name, Op op, Operand&& a, Operand&& b) {
  const ApiScope scope(name, ApiScope::InAnyFloatMode{});
  if (Access::stands_in(a) || Access::stands_in(b)) [[unlikely]]
    return map_lifted(name, op, a, b);
  if (a.scalar() && b.scalar()) {
    a = constant(*a.scalar(), operand_dtype(op, common_dtype(a, b)), default_device());
  }
  return Access::wrap(
      a.scalar()   ? map_with_number(op, Access::take(b), *a.scalar(), NumberSide::left)
      : b.scalar() ? map_with_number(op, Access::take(a), *b.scalar(), NumberSide::right)
                   : map_arrays(op, Access::take(a), Access::take(b)));
}

Array map(const char* name, Op op, const Operand& a, const Operand& b, const Operand& c) {
  const ApiScope scope(name);
  if (Access::stands_in(a) || Access::stands_in(b) || Access::stands_in(c)) [[unlikely]]
    return lift([&](const auto&... opened) { return map(name, op, opened...); }, a, b, c);
  const DType dtype = operand_dtype(op, mixed_dtype(op, {&a, &b, &c}));
  const DType wide = compute_dtype(dtype);
  const Device device = device_of({&a, &b, &c});
  const std::array operands{as_array(a, wide, device), as_array(b, wide, device),
                            as_array(c, wide, device)};
  const Shape shape =
      broadcast(operands[0].shape(), broadcast(operands[1].shape(), operands[2].shape()));
  return make_node(Map{op}, result_dtype(op, wide), shape, operands)
      .astype(result_dtype(op, dtype));
}

}  // namespace sinter::ops
