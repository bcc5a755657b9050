#include "graph/node.hpp"

#include <algorithm>
#include <iterator>

#include "graph/operation.hpp"

namespace sinter::graph {
namespace {

Array make_checked(Recipe recipe, DType dtype, const Shape& shape, Device device,
                   std::vector<NodeRef> operands) {
  check_shape(shape);
  if (element_count(shape) == 0) return make_stored(nullptr, dtype, shape, device);
  return Access::wrap(
      std::make_shared<Node>(std::move(recipe), dtype, shape, device, std::move(operands)));
}

}  // namespace

Node::Node(Recipe how, DType type, const Shape& extents, Device where, std::vector<NodeRef> inputs)
    : dtype(type),
      shape(extents),
      device(where),
      operation_name(Operation::name()),
      operation(Operation::serial()),
      recipe(std::move(how)),
      operands(std::move(inputs)) {}

Node::~Node() {
  // A long chain would overflow the stack, so nested destructors hand their operands to the first.
  thread_local std::vector<NodeRef>* orphans = nullptr;
  if (orphans != nullptr) {
    std::ranges::move(operands, std::back_inserter(*orphans));
    return;
  }
  orphans = &operands;
  while (!operands.empty()) {
    const NodeRef last = std::move(operands.back());
    operands.pop_back();
  }
  orphans = nullptr;
}

void Node::settle(BufferRef memory, const Layout& layout) {
  recipe = Stored{layout};
  buffer = std::move(memory);
  operands = {};
  evaluated = true;
}

const NodeRef& Access::node(const Array& array) {
  if (array.node_) return array.node_;
  // Never destroyed, since a global array may be used after this function's statics would be.
  static const auto* const empty = new Array(make_stored(nullptr, float64, {0}, Device::cpu()));
  return empty->node_;
}

Array Access::wrap(NodeRef node) {
  Array array;
  array.node_ = std::move(node);
  return array;
}

void require_same_device(const Array& a, const Array& b) {
  if (a.device() == b.device()) return;
  fail<DeviceError>("one array is on {} and another on {}; move one with to()", a.device(),
                    b.device());
}

Array make_node(Recipe recipe, DType dtype, const Shape& shape, std::span<const Array> operands) {
  const Device device = operands[0].device();
  std::vector<NodeRef> nodes;
  nodes.reserve(operands.size());
  for (const Array& operand : operands) {
    require_same_device(operands[0], operand);
    nodes.push_back(Access::node(operand));
  }
  return make_checked(std::move(recipe), dtype, shape, device, std::move(nodes));
}

Array make_leaf(Recipe recipe, DType dtype, const Shape& shape, Device device) {
  return make_checked(std::move(recipe), dtype, shape, device, {});
}

Array make_stored(BufferRef buffer, DType dtype, const Shape& shape, Device device) {
  auto node = std::make_shared<Node>(Stored{}, dtype, shape, device, std::vector<NodeRef>{});
  node->settle(std::move(buffer), {0, row_major_strides(shape)});
  return Access::wrap(std::move(node));
}

}  // namespace sinter::graph
