#include <sinter/manipulation.hpp>

#include "transforms/batching/batch.hpp"

namespace sinter {

ArrayFunction vmap(ArrayFunction f, VmapOptions options) {
  if (!f) throw ValueError("vmap: the function is empty");
  return [f = std::move(f), axes = std::move(options.in_axes)](const Arrays& inputs) {
    Arrays moved = inputs;
    std::vector<bool> is_mapped;
    std::optional<Array> first;
    for (std::size_t i = 0; i < inputs.size(); ++i) {
      const graph::ApiScope scope("vmap");
      if (!axes.empty() && axes.size() != inputs.size())
        graph::fail<ShapeError>("in_axes has {} entries, but there are {} inputs", axes.size(),
                                inputs.size());
      const std::optional<std::int64_t> axis = axes.empty() ? 0 : axes[i];
      is_mapped.push_back(axis.has_value());
      if (!axis) continue;
      moved[i] = moveaxis(inputs[i], *axis, 0);
      if (!first) first = moved[i];
      graph::require_same_device(*first, moved[i]);
      if (moved[i].shape(0) != first->shape(0)) {
        graph::fail<ShapeError>(
            "axis {} of input {} has extent {}, but an earlier mapped axis has {}", *axis, i,
            moved[i].shape(0), first->shape(0));
      }
    }
    if (!first) throw ValueError("vmap: no input has an axis to map over");
    return transforms::map_function(f, moved, is_mapped, first->shape(0));
  };
}

}  // namespace sinter
