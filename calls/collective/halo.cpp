#include <sinter/distributed.hpp>
#include <sinter/indexing.hpp>
#include <sinter/joining.hpp>

#include "backend/api/lock_of.hpp"
#include "calls/collective/communicate.hpp"
#include "graph/view.hpp"
#include "ops/core/map.hpp"
#include "ops/core/update.hpp"

namespace sinter::distributed {
namespace {

// The view of `length` cells along an axis of `shape`, which becomes the view's shape.
graph::View cells(Shape& shape, std::size_t axis, std::int64_t start, std::int64_t length) {
  shape[axis] = length;
  graph::View view = graph::identity_view(shape);
  view.picks[axis].start = start;
  return view;
}

// The array from which `a` is all but the ends. Writing those spares copying the rest.
std::optional<Array> with_old_halo(const Array& a, std::size_t axis, std::int64_t width) {
  const graph::Node& node = *graph::Access::node(a);
  Shape inner = a.shape(), grown = a.shape();
  grown[axis] += 2 * width;
  const backend::DeviceLock::Turn turn(backend::lock_of(a.device()));
  const auto* view = std::get_if<graph::View>(&node.primitive);
  if (!view || node.operands[0]->shape != grown || *view != cells(inner, axis, width, inner[axis]))
    return std::nullopt;
  return graph::Access::wrap(share(node.operands[0]));
}

Array with_cells(const Array& whole, std::size_t axis, std::int64_t start, const Array& part) {
  Shape shape = whole.shape();
  const graph::View region = cells(shape, axis, start, part.shape()[axis]);
  return ops::write(whole, {shape, {region, {}}}, part);
}

}  // namespace

Array exchange_halo(const Array& a, std::int64_t axis, std::int64_t width, const Group& group,
                    const HaloOptions& options) {
  const graph::ApiScope scope("exchange_halo");
  const std::size_t along = graph::resolve_axis(axis, a.shape().size());
  const std::int64_t extent = a.shape()[along];
  if (width < 0) graph::fail<ValueError>("the width is negative: {}", width);
  if (width > extent) {
    graph::fail<ShapeError>(
        "a halo of width {} needs as many cells along axis {}, but the shape is {}", width, along,
        a.shape());
  }
  Array before = take(a, Slice{extent - width, extent}, axis);
  Array after = take(a, Slice{0, width}, axis);
  if (Communicator* const ranks = Communicator::of(group)) {
    const Array halo =
        calls::communicate({ranks,
                            {.kind = calls::Exchange::Kind::halo, .is_periodic = options.periodic},
                            fmt::format("exchange_halo along {}axis {} with ends",
                                        options.periodic ? "periodic " : "", along)},
                           stack({after, before}));
    before = halo(0);
    after = halo(1);
  } else if (!options.periodic) {
    before = after = ops::fill(before.shape(), 0, a.dtype(), a.device());
  }
  if (width == 0) return a;
  std::optional<Array> grown = with_old_halo(a, along, width);
  if (!grown) {
    std::vector<PadWidth> widths(a.shape().size(), {0, 0});
    widths[along] = {width, width};
    const bool is_alone = group.size() == 1;
    grown =
        pad(a, widths, {.mode = is_alone && options.periodic ? PadMode::wrap : PadMode::constant});
    if (is_alone) return *grown;
  }
  return with_cells(with_cells(*grown, along, 0, before), along, extent + width, after);
}

}  // namespace sinter::distributed
