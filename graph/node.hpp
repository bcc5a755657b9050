#pragma once

#include <array>
#include <atomic>
#include <cstddef>
#include <cstdint>
#include <span>

#include <sinter/array.hpp>

#include "graph/base/api_scope.hpp"
#include "graph/buffer.hpp"
#include "graph/primitive.hpp"
#include "graph/recycler.hpp"

namespace sinter::graph {

using NodeRef = detail::Counted<Node>;

/// A node's references to its operands. Up to two need no allocation.
class Operands {
 public:
  Operands() = default;
  Operands(const Operands&) = delete;
  Operands& operator=(const Operands&) = delete;
  ~Operands() {
    if (size_ > few_.size()) delete[] first_;
  }

  /// These fill a list that is empty.
  void assign(NodeRef a) { few_[size_++] = a.detach(); }
  void assign(NodeRef a, NodeRef b) {
    few_ = {a.detach(), b.detach()};
    size_ = 2;
  }
  void assign(std::span<const Array> arrays, Device device);

  /// Drops the references. The destructor does not, since `release` must do so without recursion.
  void clear();
  /// Empties a list of one, and hands over its reference.
  Node* take_only() {
    size_ = 0;
    return few_[0];
  }

  std::size_t size() const { return size_; }
  Node* const* begin() const { return first_; }
  Node* const* end() const { return first_ + size_; }
  Node* operator[](std::size_t position) const { return first_[position]; }

 private:
  std::size_t size_ = 0;
  Node** first_ = few_.data();
  std::array<Node*, 2> few_;
};

struct TapeLog;
/// The tapes that watch a node.
using Tapes = std::vector<std::shared_ptr<TapeLog>>;

/// Which operand of a map is a C++ number, if any. It lives in the node, which spares one.
enum class NumberSide : std::uint8_t { none, left, right };

/// One value in the graph. Its value never changes, but evaluation swaps its primitive for a
/// buffer, so the members that are not const belong to whoever holds its device's lock.
struct Node {
  template <class Kind>
  Node(Kind&& how, DType type, const Shape& extents, Device where)
      : dtype(type),
        device(where),
        operation(ApiScope::serial() & (UINT64_MAX >> 2)),
        operation_name(ApiScope::name()),
        shape(extents),
        primitive(std::forward<Kind>(how)) {}

  static void* operator new(std::size_t /*bytes*/) { return Recycler<Node>::allocate(); }
  static void operator delete(void* memory) { Recycler<Node>::free(memory); }

  /// Replaces the primitive with elements in memory. The operands should be cleared next.
  void settle(BufferRef memory, std::int64_t offset, const PerAxis& strides);

  // What every walk reads comes first, to share cache lines.
  ReferenceCount references;
  const DType dtype;
  NumberSide number_side = NumberSide::none;
  /// Nonzero once an evaluation has computed it and left it pending. It is then one more than that
  /// of the values beneath it which earlier evaluations left pending.
  std::uint8_t generation = 0;
  std::atomic<bool> evaluated = false;
  const Device device;
  std::uint32_t place = 0;             ///< In the walk below.
  std::uint64_t walk = 0;              ///< The latest `Walk` to reach it.
  const std::uint64_t operation : 62;  ///< Which call of a public function made it.
  bool has_siblings : 1 = false;       ///< It was made as one of several results.
  /// While it is pending, it is a range with no negative element, and so repeats no index.
  bool is_range : 1 = false;
  Operands operands;
  BufferRef buffer;      ///< Null while pending, and for an empty array.
  Node* next = nullptr;  ///< Links it into a stack, while it is being walked or freed.

  union {
    Literal number = {};        ///< A map's, in the dtype that its other operand is computed in.
    std::array<Node*, 2> ring;  ///< A result's neighbours among its siblings.
  };
  const char* const operation_name;
  Label label;
  std::shared_ptr<const Tapes> tapes;  ///< Usually null. It is set only while the node is new.
  const Shape shape;
  Primitive primitive;
};

class Deferred;

/// The library's way between an `Array` and its node. It keeps *stand-ins* out of the graph: those
/// of unreadable arrays, and those of deferred ones.
struct Access {
  /// The dtype of an unreadable array's stand-in, whose label is the message of its error.
  static constexpr DType unreadable{0xff};
  /// The dtype of a stand-in whose buffer is a `Deferred`.
  static constexpr DType deferred{0xfe};

  static bool stands_in(const Array& array) {
    return array.node_ && array.node_->dtype >= deferred;
  }
  static bool stands_in(const Operand& operand) {
    return operand.array() && stands_in(*operand.array());
  }
  /// Those of its node, or of its stand-in.
  static const std::shared_ptr<const Tapes>& tapes_of(const Array& array) {
    return (array.node_ ? array.node_ : empty())->tapes;
  }
  /// What a deferred array stands for, or null.
  static Deferred* deferred_in(const Array& array);

  /// For a deferred array this may wait, so its first call must be made with no device's lock held.
  static const NodeRef& node(const Array& array) {
    if (!array.node_) return empty();
    if (array.node_->dtype >= deferred) [[unlikely]]
      return resolve(array);
    return array.node_;
  }
  /// The operand must be an array, and no stand-in.
  static NodeRef take(Operand& operand) {
    NodeRef& node = std::get_if<Array>(&operand.value_)->node_;
    if (!node) return empty();
    return std::move(node);
  }
  static Array wrap(NodeRef node) {
    Array array;
    array.node_ = std::move(node);
    return array;
  }

 private:
  [[gnu::cold]] static const NodeRef& resolve(const Array& stand_in);
  static const NodeRef& empty();
};

/// A pending array on the device of its operands, which must agree. An empty one is born evaluated.
Array make_node(Primitive primitive, DType dtype, const Shape& shape,
                std::span<const Array> operands);
inline Array make_node(Primitive primitive, DType dtype, const Shape& shape,
                       std::initializer_list<Array> operands) {
  return make_node(std::move(primitive), dtype, shape, std::span(operands));
}

/// Throws `DeviceError` if the arrays are on different devices.
void require_same_device(const Array& a, const Array& b);

/// A pending array that has no operands.
Array make_leaf(Primitive primitive, DType dtype, const Shape& shape, Device device);

/// An evaluated array over row-major elements at the start of `buffer`.
Array make_stored(BufferRef buffer, DType dtype, const Shape& shape, Device device);

}  // namespace sinter::graph
