#include "graph/node.hpp"

#include <algorithm>

#include "graph/siblings.hpp"
#include "graph/tape.hpp"

namespace sinter::graph {
namespace {

// A loop, since recursion along a long chain would overflow the stack.
[[gnu::noinline]] void destroy(Node* node) {
  node->next = nullptr;
  while (node) {
    Node* next = node->next;
    for (Node* operand : node->operands) {
      if (is_in_ring(*operand) ? drop_sibling(*operand) : operand->references.drop())
        operand->next = std::exchange(next, operand);
    }
    delete std::exchange(node, next);
  }
}

[[gnu::noinline]] void release_sibling(Node* result) {
  if (drop_sibling(*result)) destroy(result);
}

}  // namespace

// The node that all default-constructed arrays share is on the CPU, whose lock guards its marks.
void Operands::assign(std::span<const Array> arrays, Device device) {
  if (arrays.size() > few_.size()) first_ = new Node*[arrays.size()];
  for (const Array& array : arrays) {
    NodeRef node = Access::node(array);
    if (node->device != device)
      node = Access::node(make_stored(nullptr, node->dtype, node->shape, device));
    first_[size_++] = node.detach();
  }
}

void Operands::clear() {
  for (Node* operand : *this) release(operand);
  if (std::exchange(size_, 0) > few_.size()) delete[] std::exchange(first_, few_.data());
}

void Node::settle(BufferRef memory, std::int64_t offset, const PerAxis& strides) {
  primitive.emplace<Stored>(Stored{{offset, strides}});
  number_side = NumberSide::none;
  generation = 0;
  buffer = std::move(memory);
  evaluated.store(true, std::memory_order_release);
}

void retain(Node* node) { node->references.add(); }

// Most calls free nothing, and so should save no registers.
void release(Node* node) {
  if (is_in_ring(*node)) [[unlikely]]
    return release_sibling(node);
  if (node->references.drop()) destroy(node);
}

const NodeRef& Access::empty() {
  // Never destroyed, since a global array may be used after this function's statics would be.
  static const auto* const array = new Array(make_stored(nullptr, float64, {0}, Device::cpu()));
  return array->node_;
}

void require_same_device(const Array& a, const Array& b) {
  if (a.device() == b.device()) return;
  fail<DeviceError>("one array is on {} and another on {}; move one with to()", a.device(),
                    b.device());
}

Array make_node(Primitive primitive, DType dtype, const Shape& shape,
                std::span<const Array> operands) {
  for (const Array& operand : operands.subspan(1)) require_same_device(operands[0], operand);
  Array array = make_leaf(std::move(primitive), dtype, shape, operands[0].device());
  Node& node = *Access::node(array);
  if (node.evaluated) return array;
  node.operands.assign(operands, node.device);
  if (std::ranges::any_of(node.operands, [](const Node* operand) {
        return operand->tapes != nullptr;
      })) [[unlikely]]
    record({ApiScope::name(), node.primitive}, {operands.begin(), operands.end()}, {array});
  return array;
}

Array make_leaf(Primitive primitive, DType dtype, const Shape& shape, Device device) {
  check_shape(shape);
  if (element_count(shape) == 0) return make_stored(nullptr, dtype, shape, device);
  return Access::wrap(NodeRef(new Node(std::move(primitive), dtype, shape, device)));
}

Array make_stored(BufferRef buffer, DType dtype, const Shape& shape, Device device) {
  NodeRef node(new Node(Stored{}, dtype, shape, device));
  node->settle(std::move(buffer), 0, row_major_strides(shape));
  return Access::wrap(std::move(node));
}

}  // namespace sinter::graph
