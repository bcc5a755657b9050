#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <vector>

#include <sinter/array.hpp>

#include "graph/recipe.hpp"

namespace sinter::graph {

/// Bounds checks that a buffer's contents rest on. The back end defines it.
struct PendingChecks;

/// A block of a device's memory. A back end derives from it to give the block back.
struct Buffer {
  Buffer(void* start, std::int64_t size) : data(static_cast<std::byte*>(start)), bytes(size) {}
  Buffer(const Buffer&) = delete;
  Buffer& operator=(const Buffer&) = delete;
  virtual ~Buffer() = default;

  std::byte* const data;
  const std::int64_t bytes;
  std::shared_ptr<const PendingChecks> checks;
};

using BufferRef = std::shared_ptr<Buffer>;
using NodeRef = std::shared_ptr<Node>;

/// One value in the graph. Its value never changes, but evaluation swaps its recipe for a buffer,
/// so the members that are not const belong to whoever holds the evaluation lock.
struct Node {
  Node(Recipe how, DType type, const Shape& extents, Device where, std::vector<NodeRef> inputs);
  Node(const Node&) = delete;
  Node& operator=(const Node&) = delete;
  ~Node();

  /// Replaces the recipe with elements in memory, and lets go of the operands.
  void settle(BufferRef memory, const Layout& layout);

  const DType dtype;
  const Shape shape;
  const Device device;
  const char* const operation_name;  ///< The public function that made it.
  const std::uint64_t operation;     ///< Which call of that function.

  Recipe recipe;
  std::vector<NodeRef> operands;
  BufferRef buffer;              ///< Null while pending, and for an empty array.
  bool computed_before = false;  ///< An earlier evaluation computed it and did not keep it.
  std::atomic<bool> evaluated = false;
};

/// The library's way between an `Array` and its node.
struct Access {
  static const NodeRef& node(const Array& array);
  static Array wrap(NodeRef node);
};

/// A pending array on the device of its operands, which must agree. An empty one is born evaluated.
Array make_node(Recipe recipe, DType dtype, const Shape& shape, std::span<const Array> operands);
inline Array make_node(Recipe recipe, DType dtype, const Shape& shape,
                       std::initializer_list<Array> operands) {
  return make_node(std::move(recipe), dtype, shape, std::span(operands));
}

/// Throws `DeviceError` if the arrays are on different devices.
void require_same_device(const Array& a, const Array& b);

/// A pending array that has no operands.
Array make_leaf(Recipe recipe, DType dtype, const Shape& shape, Device device);

/// An evaluated array over row-major elements at the start of `buffer`.
Array make_stored(BufferRef buffer, DType dtype, const Shape& shape, Device device);

}  // namespace sinter::graph
