#include "calls/pooling/call.hpp"

#include <algorithm>

#include <sinter/indexing.hpp>
#include <sinter/joining.hpp>
#include <sinter/manipulation.hpp>

#include "ops/reduce/reduction.hpp"

namespace sinter::calls {
namespace {

using Kind = Pooling::Kind;

double points_in_window(const Sliding& sliding) {
  double points = 1;
  for (const Slide& slide : sliding.slides) points *= static_cast<double>(slide.window);
  return points;
}

// What each window's sum is divided by.
Operand divisors(const Pooling& call, const Shape& input, const Array& like) {
  if (call.kind == Kind::mean_with_padding) return points_in_window(call.sliding);
  const Array ones =
      ops::fill(ImageShape{1, 1, input}.whole(false), 1, like.dtype(), like.device());
  return sum(under_windows(ones, call.sliding, places_in(input, call.sliding.slides), 0),
             window_axes(call.sliding));
}

// Slices are cheaper to address than gathered elements, but each is code of its own.
constexpr std::int64_t most_slices = 32;

// The elements at one `point` of every window. Padding the slice, not `x`, spares a copy of `x`.
Array at_point(const Array& x, const Sliding& sliding, const Shape& places, std::int64_t point) {
  Array inside = x;
  std::vector<PadWidth> margins(x.shape().size(), {0, 0});
  auto later = static_cast<std::int64_t>(points_in_window(sliding));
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

Array maxima_of_slices(const Array& x, const Sliding& sliding, const Shape& places) {
  Array maxima = at_point(x, sliding, places, 0);
  for (std::int64_t point = 1; static_cast<double>(point) < points_in_window(sliding); ++point) {
    maxima = maximum(maxima, at_point(x, sliding, places, point));
  }
  return maxima.astype(x.dtype());
}

Array pooled(const Pooling& call, const Array& x) {
  const Sliding& sliding = call.sliding;
  const Shape input = spatial_of(x);
  const Shape places = places_in(input, sliding.slides);
  if (call.kind == Kind::max)
    return max(under_windows(x, sliding, places, -ops::infinity), window_axes(sliding));
  const Array elements = under_windows(x, sliding, places, 0);
  if (call.kind == Kind::mean_with_padding) return mean(elements, window_axes(sliding));
  return ops::sum_divided(elements, window_axes(sliding), false, *divisors(call, input, x).array());
}

// For each window, a bit for each of its points that gets a share of dy, and that share.
std::pair<Array, Array> winners_of_slices(const Pooling& call, const Array& dy, const Array& x,
                                          const Array& y) {
  const auto points = static_cast<std::int64_t>(points_in_window(call.sliding));
  const DType dtype = points <= 8 ? uint8 : points <= 16 ? uint16 : uint32;
  const Array everywhere = ops::fill(x.shape(), 1, x.dtype(), x.device());
  Array bits = ops::constant(0, dtype, x.device());
  for (std::int64_t point = 0; point < points; ++point) {
    const Array element = at_point(x, call.sliding, y.shape(), point);
    const Array is_inside = at_point(everywhere, call.sliding, y.shape(), point) > 0;
    bits = bits | (((element == y || isnan(element)) && is_inside).astype(dtype) << point);
  }
  if (!call.shares_ties) return {bits & (0 - bits), dy};
  Array count = bits & 1;
  for (std::int64_t point = 1; point < points; ++point) count += (bits >> point) & 1;
  return {bits, (ops::widened(dy) / count).astype(dy.dtype())};
}

// Each position adds up what it has won in the few windows that cover it. It need not read x for
// that.
Array gradient_of_slices(const Pooling& call, const std::vector<Array>& operands) {
  const Sliding& sliding = call.sliding;
  const auto [bits, shares] = winners_of_slices(call, operands[0], operands[1], operands[2]);
  Array total = ops::constant(0, graph::compute_dtype(shares.dtype()), shares.device());
  for (const Cover& cover : covers(bits.shape(), call.shape, sliding, bits.device())) {
    const Array bit = where(cover.exists, 1 << cover.point.astype(bits.dtype()), 0);
    total = total +
            where((ops::read(bits, cover.window) & bit) != 0, ops::read(shares, cover.window), 0);
  }
  return total.astype(shares.dtype());
}

// What each position of `x` gets from each of the windows over it.
Array shares_of_maxima(const Pooling& call, const Array& dy, const Array& x, const Array& y) {
  const Sliding& sliding = call.sliding;
  const Shape input = spatial_of(x);
  const Shape places = places_in(input, sliding.slides);
  const Axes axes = window_axes(sliding);
  const std::int64_t nowhere = graph::element_count(input);
  const Array positions =
      graph::make_leaf(graph::Iota{}, int64, ImageShape{1, 1, input}.whole(false), x.device());
  const Array elements = under_windows(x, sliding, places, 0);
  const Array ties = where((elements == expand_dims(y, axes)) | isnan(elements),
                           under_windows(positions, sliding, places, nowhere), nowhere);
  if (!call.shares_ties) {
    return where(covering(min(ties, axes), sliding, input, nowhere) == expand_dims(positions, axes),
                 covering(dy, sliding, input, 0), 0);
  }
  const Array own = expand_dims(x, axes),
              shares = dy / sum(ties < nowhere, axes).astype(dy.dtype());
  return where(covering(y, sliding, input, 0) == own || isnan(own),
               covering(shares, sliding, input, 0), 0);
}

}  // namespace

std::string_view Pooling::name() const {
  if (kind == Kind::max) return backward ? "max_pool_backward" : "max_pool";
  return backward ? "avg_pool_backward" : "avg_pool";
}

Types Pooling::results(const Types& operands) const { return {{operands[0].dtype, shape}}; }

void Pooling::write_key(KeyWriter& key) const {
  key.put(kind, backward, shares_ties, shape);
  sliding.write_key(key);
}

std::optional<std::vector<Array>> Pooling::decompose(const std::vector<Array>& operands) const {
  const auto operand = [&](std::size_t i) {
    return ops::widened(channels_first(operands[i], sliding));
  };
  const auto result = [&](const Array& images) {
    return std::vector{channels_restored(images, sliding).astype(operands[0].dtype())};
  };
  if (kind == Kind::max && points_in_window(sliding) <= most_slices)
    return std::vector{backward ? gradient_of_slices(*this, operands)
                                : maxima_of_slices(operands[0], sliding, shape)};
  if (!backward) return result(pooled(*this, operand(0)));
  const Array dy = operand(0);
  const Shape input = ImageShape::of("x", shape, sliding.channels_last).spatial;
  const Array shares = kind == Kind::max
                           ? shares_of_maxima(*this, dy, operand(1), operand(2))
                           : covering(dy / divisors(*this, input, dy), sliding, input, 0);
  return result(sum(shares, window_axes(sliding)));
}

std::vector<const Routine*> Pooling::routines() const { return {&pooling_on_cudnn}; }

}  // namespace sinter::calls
