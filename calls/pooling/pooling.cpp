#include <sinter/convolution.hpp>

#include "calls/pooling/call.hpp"
#include "ops/nn/layers.hpp"

namespace sinter {
namespace {

using calls::ImageShape;
using calls::Pooling;
using calls::Sliding;
using graph::ApiScope;
using graph::fail;
using nn::PoolOptions;
using Kind = Pooling::Kind;

Kind kind_of_mean(const PoolOptions& options) {
  return options.count_padding ? Kind::mean_with_padding : Kind::mean_without_padding;
}

// The checked arguments of a call.
struct Problem {
  Problem(const Array& x, const Shape& window, const PoolOptions& options) {
    ops::require_floating(x.dtype());
    ImageShape images = ImageShape::of("x", x.shape(), options.channels_last);
    const Shape extents = calls::for_each_axis("the window", window, images.spatial.size(), 1);
    sliding = {calls::make_slides(extents, options.stride.empty() ? extents : options.stride,
                                  options.padding, 1),
               options.channels_last};
    for (const calls::Slide& slide : sliding.slides) {
      if (2 * slide.padding > slide.window) {
        fail<ValueError>("padding {} is more than half the window {}", options.padding, window);
      }
    }
    images.spatial = calls::places_in(images.spatial, sliding.slides);
    result_shape = images.whole(options.channels_last);
    graph::check_shape(graph::extended(extents, result_shape));
  }

  Sliding sliding;
  Shape result_shape;
};

}  // namespace

namespace nn {

Array max_pool(const Array& x, const Shape& window, const PoolOptions& options) {
  const ApiScope scope("max_pool");
  const auto [sliding, shape] = Problem(x, window, options);
  return graph::make_call(Pooling(Kind::max, false, sliding, shape), {x})[0];
}

Array avg_pool(const Array& x, const Shape& window, const PoolOptions& options) {
  const ApiScope scope("avg_pool");
  const auto [sliding, shape] = Problem(x, window, options);
  return graph::make_call(Pooling(kind_of_mean(options), false, sliding, shape), {x})[0];
}

Array max_pool_backward(const Array& dy, const Array& x, const Shape& window,
                        const PoolOptions& options) {
  const ApiScope scope("max_pool_backward");
  const auto [sliding, shape] = Problem(x, window, options);
  ops::check_gradient(dy, shape);
  return graph::make_call(Pooling(Kind::max, true, sliding, x.shape()),
                          {dy.astype(x.dtype()), x, max_pool(x, window, options)})[0];
}

Array avg_pool_backward(const Array& dy, const Array& x, const Shape& window,
                        const PoolOptions& options) {
  const ApiScope scope("avg_pool_backward");
  const auto [sliding, shape] = Problem(x, window, options);
  ops::check_gradient(dy, shape);
  graph::require_same_device(dy, x);
  return graph::make_call(Pooling(kind_of_mean(options), true, sliding, x.shape()),
                          {dy.astype(x.dtype())})[0];
}

}  // namespace nn
}  // namespace sinter
