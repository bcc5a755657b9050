#include <ranges>

#include <sinter/interop.hpp>

#include "backend/api/lock_of.hpp"
#include "graph/node.hpp"

namespace sinter {
namespace {

// Axes can be regrouped only within runs in which each steps over the whole of the next.
std::optional<Strides> regrouped(const Shape& from, const Strides& strides, const Shape& to) {
  Strides result = to;
  std::size_t source = from.size();
  std::int64_t stride = 1, left = 1;  // The next stride in this run, and the elements left of it.
  for (std::size_t axis = to.size(); axis-- > 0;) {
    while (left % to[axis] != 0) {
      if (from[--source] == 1) continue;
      if (left == 1) stride = strides[source];
      if (strides[source] != stride * left) return std::nullopt;
      left *= from[source];
    }
    result[axis] = stride;
    stride *= to[axis];
    left /= to[axis];
  }
  return result;
}

Strides picked(const graph::View& view, const Strides& strides, std::size_t ndim) {
  Strides result = graph::filled(ndim, 0);
  for (std::size_t axis = 0; const graph::View::Pick& pick : view.picks) {
    if (pick.step != 0) result[pick.axis] += pick.step * strides[axis];
    ++axis;
  }
  return result;
}

}  // namespace

std::optional<Strides> strides_as_view(const Array& a) {
  const graph::Node* source = graph::Access::node(a).get();
  const backend::DeviceLock::Turn turn(backend::lock_of(source->device));
  std::vector<const graph::Node*> views;
  for (; is_view(source->primitive); source = source->operands[0]) views.push_back(source);
  const auto* stored = std::get_if<graph::Stored>(&source->primitive);
  std::optional<Strides> strides;
  if (stored) strides = stored->layout.strides;
  for (const graph::Node* node : views | std::views::reverse) {
    const Shape& from = node->operands[0]->shape;
    if (!strides) strides = graph::row_major_strides(from);
    const auto* view = std::get_if<graph::View>(&node->primitive);
    strides =
        view ? picked(*view, *strides, node->shape.size()) : regrouped(from, *strides, node->shape);
  }
  return views.empty() && !stored ? graph::row_major_strides(source->shape) : strides;
}

}  // namespace sinter
