#include "calls/pooling/by_slices.hpp"

#include <algorithm>

#include <sinter/indexing.hpp>
#include <sinter/joining.hpp>
#include <sinter/manipulation.hpp>

#include "ops/core/lift.hpp"
#include "ops/core/lookup.hpp"
#include "ops/core/precision.hpp"

namespace sinter::calls {
namespace {

// The elements at one `point` of every window. Padding the slice, not `x`, spares a copy of `x`.
Array at_point(const Array& x, const Sliding& sliding, const Shape& places, std::int64_t point) {
  Array inside = x;
  std::vector<PadWidth> margins(x.shape().size(), {0, 0});
  auto later = static_cast<std::int64_t>(sliding.points());
  for (std::size_t axis = sliding.channels_last ? 1 : 2; const Slide& slide : sliding.slides) {
    later /= slide.window;
    const std::int64_t start = point / later % slide.window - slide.padding;
    const std::int64_t before =
        std::min(-graph::floor_div(std::min<std::int64_t>(start, 0), slide.stride), places[axis]);
    const std::int64_t first = std::max<std::int64_t>(start + before * slide.stride, 0);
    inside =
        take(inside, Slice{first, first + (places[axis] - before) * slide.stride, slide.stride},
             static_cast<std::int64_t>(axis));
    margins[axis] = {before, places[axis] - before - inside.shape()[axis]};
    ++axis;
  }
  return pad(ops::widened(inside), margins, {.value = -ops::infinity});
}

// For each window, a bit for each of its points that gets a share of dy, and that share.
std::pair<Array, Array> winners_of_slices(const Pooling& call, const Array& dy, const Array& x,
                                          const Array& y) {
  const auto points = static_cast<std::int64_t>(call.sliding.points());
  const DType dtype = points <= 8 ? uint8 : points <= 16 ? uint16 : uint32;
  const Array everywhere = ops::fill(x.shape(), 1, x.dtype(), x.device());
  Array bits = ops::constant(0, dtype, x.device());
  for (std::int64_t point = 0; point < points; ++point) {
    const Array element = at_point(x, call.sliding, y.shape(), point);
    const Array is_inside = at_point(everywhere, call.sliding, y.shape(), point) > 0;
    bits = bits | where((element == y || isnan(element)) && is_inside,
                        ops::constant(1U << point, dtype, x.device()), 0);
  }
  if (!call.shares_ties) return {bits & (0 - bits), dy};
  Array count = bits & 1;
  for (std::int64_t point = 1; point < points; ++point) count += (bits >> point) & 1;
  return {bits, (ops::widened(dy) / count).astype(dy.dtype())};
}

// Each spatial axis of the input is taken as two: its cells, each a stride long, and the phases
// within one. The windows over a cell are then its neighbours. This is one of those for every cell.
struct Neighbour {
  Array bits, shares;
  Array point;  // Of that window, for each phase.
  Array covers;
};

// Along one axis, how the input is cut up, and how far from a cell the windows over it may be.
struct Cells {
  Cells(const Slide& slide, std::int64_t extent)
      : count(ceil_div(extent, slide.stride)),
        phases(std::min(slide.stride, extent)),
        back((slide.window - 1 - slide.padding) / slide.stride),
        ahead((phases - 1 + slide.padding) / slide.stride) {}

  std::int64_t count, phases, back, ahead;
};

}  // namespace

Array maxima_of_slices(const Array& x, const Sliding& sliding, const Shape& places) {
  Array maxima = at_point(x, sliding, places, 0);
  for (std::int64_t point = 1; static_cast<double>(point) < sliding.points(); ++point) {
    maxima = maximum(maxima, at_point(x, sliding, places, point));
  }
  return maxima.astype(x.dtype());
}

// Each position adds up what it has won in the few windows that cover it. It need not read x for
// that.
Array gradient_of_slices(const Pooling& call, const std::vector<Array>& operands) {
  const Device device = operands[0].device();
  const auto [bits, shares] = winners_of_slices(call, operands[0], operands[1], operands[2]);
  const std::size_t first = call.sliding.channels_last ? 1 : 2, axes = call.sliding.slides.size();
  std::vector<Cells> cut;
  std::vector margins(call.shape.size(), PadWidth(0, 0));
  Shape rounded = call.shape;
  for (std::size_t axis = first; const Slide& slide : call.sliding.slides) {
    const Cells& cells = cut.emplace_back(slide, call.shape[axis]);
    margins[axis] = {cells.back,
                     std::max<std::int64_t>(cells.count + cells.ahead - bits.shape()[axis], 0)};
    rounded[axis++] = cells.count * cells.phases;
  }

  std::vector<Neighbour> all(
      1, {pad(bits, margins), pad(shares, margins), ops::constant(0, int32, device),
          ops::constant(true, bool_, device)});
  for (std::size_t i = 0; i < axes; ++i) {
    const Slide& slide = call.sliding.slides[i];
    const Cells& cells = cut[i];
    const auto along = static_cast<std::int64_t>(first + 2 * i);
    const Array phase = ops::with_trailing_axes(ops::positions_up_to(cells.phases, device),
                                                call.shape.size() + axes - first - 2 * i - 2);
    for (const Neighbour& any : std::exchange(all, {})) {
      for (std::int64_t start = 0; start <= cells.back + cells.ahead; ++start) {
        const auto for_cells = [&](const Array& a) {
          return expand_dims(take(a, Slice{start, start + cells.count}, along), along + 1);
        };
        const Array offset = phase + (slide.padding + (cells.back - start) * slide.stride);
        all.push_back({for_cells(any.bits), for_cells(any.shares),
                       any.point * slide.window + offset.astype(int32),
                       any.covers && offset >= 0 && offset < slide.window});
      }
    }
  }
  Array total = ops::constant(0, graph::compute_dtype(shares.dtype()), device);
  for (const Neighbour& any : all) {
    const Array bit = where(any.covers, 1 << any.point.astype(bits.dtype()), 0);
    total = total + where((any.bits & bit) != 0, any.shares, 0);
  }
  std::vector<Subscript> inside;
  for (const std::int64_t extent : call.shape) inside.emplace_back(Slice{0, extent});
  return reshape(total.astype(shares.dtype()), rounded)(inside);
}

}  // namespace sinter::calls
