#include <sinter/array.hpp>

#include "graph/base/api_scope.hpp"
#include "graph/node.hpp"
#include "graph/unreadable.hpp"

namespace sinter {

using graph::Access;

const Shape& Array::shape() const& { return Access::node(*this)->shape; }

std::int64_t Array::shape(std::int64_t axis) const& {
  const graph::ApiScope scope("shape", graph::ApiScope::InAnyFloatMode{});
  return shape()[graph::resolve_axis(axis, shape().size())];
}

int Array::ndim() const { return static_cast<int>(shape().size()); }

std::int64_t Array::size() const { return graph::element_count(shape()); }

DType Array::dtype() const { return Access::node(*this)->dtype; }

Device Array::device() const { return node_ ? Access::node(*this)->device : default_device(); }

bool Array::is_evaluated() const { return Access::node(*this)->evaluated; }

Array Array::astype(DType dtype) const {
  if (dtype == this->dtype()) return *this;
  const graph::ApiScope scope("astype", graph::ApiScope::InAnyFloatMode{});
  return make_node(graph::Map{graph::Op::cast}, dtype, shape(), {*this});
}

Array graph::make_unreadable(std::string message) {
  NodeRef node(new Node(Blank{}, Access::unreadable, {}, Device::cpu()));
  node->label = std::make_shared<std::string>(std::move(message));
  return Access::wrap(std::move(node));
}

void Access::refuse(const Node& node) { throw FileError(*node.label); }

}  // namespace sinter
