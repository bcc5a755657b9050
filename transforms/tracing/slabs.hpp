// Slabs along the first axis, at a 0-d index that is in range by construction.
#pragma once

#include "graph/view.hpp"
#include "ops/core/update.hpp"

namespace sinter::transforms {

inline ops::Selection slab_selection(const Array& stack, const Array& index) {
  const Shape shape = std::span(stack.shape().begin() + 1, stack.shape().end());
  graph::View view = graph::identity_view(shape);
  view.picks.emplace(view.picks.begin());
  return {shape, {view, {0}}, {graph::with_leading_axes(index, shape.size())}};
}

inline Array slab_of(const Array& stack, const Array& index) {
  return ops::read(stack, slab_selection(stack, index));
}

inline Array with_slab(const Array& stack, const Array& index, const Array& slab) {
  return ops::write(stack, slab_selection(stack, index), slab);
}

}  // namespace sinter::transforms
