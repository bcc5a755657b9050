#include <sinter/array.hpp>

#include "graph/base/api_scope.hpp"
#include "graph/deferred.hpp"
#include "graph/node.hpp"
#include "graph/unreadable.hpp"

namespace sinter {

using graph::Access;
using graph::Deferred;

const Shape& Array::shape() const& { return Access::node(*this)->shape; }

std::int64_t Array::shape(std::int64_t axis) const& {
  const graph::ApiScope scope("shape", graph::ApiScope::InAnyFloatMode{});
  return shape()[graph::resolve_axis(axis, shape().size())];
}

int Array::ndim() const {
  if (const Deferred* deferred = Access::deferred_in(*this)) return deferred->ndim;
  return static_cast<int>(shape().size());
}

std::int64_t Array::size() const { return graph::element_count(shape()); }

DType Array::dtype() const {
  if (const Deferred* deferred = Access::deferred_in(*this)) return deferred->dtype;
  return Access::node(*this)->dtype;
}

Device Array::device() const {
  if (Access::deferred_in(*this)) return node_->device;
  return node_ ? Access::node(*this)->device : default_device();
}

bool Array::is_evaluated() const {
  const Deferred* deferred = Access::deferred_in(*this);
  return (!deferred || deferred->is_resolved) && Access::node(*this)->evaluated;
}

Array graph::make_stand_in(BufferRef deferred, const Array& source) {
  NodeRef node(new Node(Blank{}, Access::deferred, {}, source.device()));
  node->tapes = Access::tapes_of(source);
  node->buffer = std::move(deferred);
  return Access::wrap(std::move(node));
}

Array graph::make_unreadable(std::string message) {
  NodeRef node(new Node(Blank{}, Access::unreadable, {}, Device::cpu()));
  node->label = std::make_shared<std::string>(std::move(message));
  return Access::wrap(std::move(node));
}

Deferred* Access::deferred_in(const Array& array) {
  const graph::Node* node = array.node_.get();
  return node && node->dtype == deferred ? static_cast<Deferred*>(node->buffer.get()) : nullptr;
}

const graph::NodeRef& Access::resolve(const Array& stand_in) {
  if (Deferred* held = deferred_in(stand_in)) return held->resolve();
  throw FileError(*stand_in.node_->label);
}

}  // namespace sinter
