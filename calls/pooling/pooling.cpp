#include <algorithm>

#include <sinter/convolution.hpp>
#include <sinter/indexing.hpp>
#include <sinter/joining.hpp>
#include <sinter/manipulation.hpp>

#include "calls/layer/sliding.hpp"
#include "graph/decompose.hpp"
#include "ops/nn/layers.hpp"
#include "ops/reduce/reduction.hpp"

namespace sinter {
namespace {

using graph::ApiScope;
using graph::fail;
using graph::Pooling;
using graph::Sliding;
using nn::PoolOptions;
using ops::ImageShape;
using ops::spatial_of;
using Kind = Pooling::Kind;

Kind kind_of_mean(const PoolOptions& options) {
  return options.count_padding ? Kind::mean_with_padding : Kind::mean_without_padding;
}

// The checked arguments of a call.
struct Problem {
  Problem(const Array& x, const Shape& window, const PoolOptions& options) {
    ops::require_floating(x.dtype());
    ImageShape images = ImageShape::of("x", x.shape(), options.channels_last);
    const Shape extents = ops::for_each_axis("the window", window, images.spatial.size(), 1);
    sliding = {ops::make_slides(extents, options.stride.empty() ? extents : options.stride,
                                options.padding, 1),
               options.channels_last};
    for (const graph::Slide& slide : sliding.slides) {
      if (2 * slide.padding > slide.window) {
        fail<ValueError>("padding {} is more than half the window {}", options.padding, window);
      }
    }
    images.spatial = ops::places_in(images.spatial, sliding.slides);
    result_shape = images.whole(options.channels_last);
    graph::check_shape(graph::extended(extents, result_shape));
  }

  Sliding sliding;
  Shape result_shape;
};

double points_in_window(const Sliding& sliding) {
  double points = 1;
  for (const graph::Slide& slide : sliding.slides) points *= static_cast<double>(slide.window);
  return points;
}

// What each window's sum is divided by.
Operand divisors(const Pooling& call, const Shape& input, const Array& like) {
  if (call.kind == Kind::mean_with_padding) return points_in_window(call.sliding);
  const Array ones =
      ops::fill(ImageShape{1, 1, input}.whole(false), 1, like.dtype(), like.device());
  return sum(ops::under_windows(ones, call.sliding, ops::places_in(input, call.sliding.slides), 0),
             ops::window_axes(call.sliding));
}

// Slices are cheaper to address than gathered elements, but each is code of its own.
constexpr std::int64_t most_slices = 32;

// The elements at one `point` of every window. Padding the slice, not `x`, spares a copy of `x`.
Array at_point(const Array& x, const Sliding& sliding, const Shape& places, std::int64_t point) {
  Array inside = x;
  std::vector<PadWidth> margins(x.shape().size(), {0, 0});
  for (std::size_t axis = sliding.channels_last ? 1 : 2;
       const graph::Slide& slide : sliding.slides) {
    const std::int64_t start = point % slide.window - slide.padding;
    const std::int64_t before =
        std::min(-graph::floor_div(std::min<std::int64_t>(start, 0), slide.stride), places[axis]);
    const std::int64_t first = std::max<std::int64_t>(start + before * slide.stride, 0);
    inside =
        take(inside, Slice{first, first + (places[axis] - before) * slide.stride, slide.stride},
             static_cast<std::int64_t>(axis));
    margins[axis] = {before, places[axis] - before - inside.shape()[axis]};
    point /= slide.window;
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
  const Shape places = ops::places_in(input, sliding.slides);
  if (call.kind == Kind::max)
    return max(ops::under_windows(x, sliding, places, -ops::infinity), ops::window_axes(sliding));
  const Array elements = ops::under_windows(x, sliding, places, 0);
  if (call.kind == Kind::mean_with_padding) return mean(elements, ops::window_axes(sliding));
  return ops::sum_divided(elements, ops::window_axes(sliding), false,
                          *divisors(call, input, x).array());
}

// What each position of `x` gets from each of the windows over it.
Array shares_of_maxima(const Sliding& sliding, const Array& dy, const Array& x, const Array& y) {
  const Shape input = spatial_of(x);
  const Shape places = ops::places_in(input, sliding.slides);
  const Axes axes = ops::window_axes(sliding);
  const std::int64_t nowhere = graph::element_count(input);
  const Array positions =
      graph::make_leaf(graph::Iota{}, int64, ImageShape{1, 1, input}.whole(false), x.device());
  const Array elements = ops::under_windows(x, sliding, places, 0);
  const Array winners = min(where((elements == expand_dims(y, axes)) | isnan(elements),
                                  ops::under_windows(positions, sliding, places, nowhere), nowhere),
                            axes);
  return where(ops::covering(winners, sliding, input, nowhere) == expand_dims(positions, axes),
               ops::covering(dy, sliding, input, 0), 0);
}

}  // namespace

std::vector<Array> graph::decompose(const Pooling& call, const Shape& shape,
                                    const std::vector<Array>& operands) {
  const Sliding& sliding = call.sliding;
  const auto operand = [&](std::size_t i) {
    return ops::widened(ops::channels_first(operands[i], sliding));
  };
  const auto result = [&](const Array& images) {
    return std::vector{ops::channels_restored(images, sliding).astype(operands[0].dtype())};
  };
  if (call.kind == Kind::max && !call.backward && points_in_window(sliding) <= most_slices) {
    return {maxima_of_slices(operands[0], sliding, shape)};
  }
  if (!call.backward) return result(pooled(call, operand(0)));
  const Array dy = operand(0);
  const Shape input = ImageShape::of("x", shape, sliding.channels_last).spatial;
  const Array shares = call.kind == Kind::max
                           ? shares_of_maxima(sliding, dy, operand(1), operand(2))
                           : ops::covering(dy / divisors(call, input, dy), sliding, input, 0);
  return result(sum(shares, ops::window_axes(sliding)));
}

namespace nn {

Array max_pool(const Array& x, const Shape& window, const PoolOptions& options) {
  const ApiScope scope("max_pool");
  const auto [sliding, shape] = Problem(x, window, options);
  return make_node(Pooling{Kind::max, false, sliding}, x.dtype(), shape, {x});
}

Array avg_pool(const Array& x, const Shape& window, const PoolOptions& options) {
  const ApiScope scope("avg_pool");
  const auto [sliding, shape] = Problem(x, window, options);
  return make_node(Pooling{kind_of_mean(options), false, sliding}, x.dtype(), shape, {x});
}

Array max_pool_backward(const Array& dy, const Array& x, const Shape& window,
                        const PoolOptions& options) {
  const ApiScope scope("max_pool_backward");
  const auto [sliding, shape] = Problem(x, window, options);
  ops::check_gradient(dy, shape);
  return make_node(Pooling{Kind::max, true, sliding}, x.dtype(), x.shape(),
                   {dy.astype(x.dtype()), x, max_pool(x, window, options)});
}

Array avg_pool_backward(const Array& dy, const Array& x, const Shape& window,
                        const PoolOptions& options) {
  const ApiScope scope("avg_pool_backward");
  const auto [sliding, shape] = Problem(x, window, options);
  ops::check_gradient(dy, shape);
  graph::require_same_device(dy, x);
  return make_node(Pooling{kind_of_mean(options), true, sliding}, x.dtype(), x.shape(),
                   {dy.astype(x.dtype())});
}

}  // namespace nn
}  // namespace sinter
