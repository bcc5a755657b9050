#include <algorithm>

#include <sinter/convolution.hpp>
#include <sinter/manipulation.hpp>

#include "calls/convolution/call.hpp"
#include "graph/base/wide.hpp"
#include "ops/nn/layers.hpp"

namespace sinter {
namespace {

using calls::Convolution;
using calls::ImageShape;
using graph::ApiScope;
using graph::fail;
using nn::ConvOptions;
using Pass = Convolution::Pass;

// The checked arguments of a call.
struct Problem {
  Problem(Pass pass, const Shape& x_shape, const Shape& w_shape, const ConvOptions& options)
      : x(ImageShape::of("x", x_shape, options.channels_last)),
        w(ImageShape::of("w", w_shape, options.channels_last)) {
    if (x_shape.size() != w_shape.size()) {
      fail<ShapeError>("x of shape {} and w of shape {} need as many axes", x_shape, w_shape);
    }
    const std::int64_t groups = options.groups;
    if (groups < 1 || groups > Convolution::most_indexed)
      fail<ValueError>("groups is {}, not from 1 to 2^31 - 1", groups);
    if (w.count % groups != 0) {
      fail<ShapeError>("axis 0 of w, of shape {}, does not divide into {} groups for x of shape {}",
                       w_shape, groups, x_shape);
    }
    if (pass == Pass::input ? x.channels != w.count
                            : graph::Wide{w.channels} * groups != x.channels) {
      fail<ShapeError>(
          "x of shape {} has {} channels, but w of shape {} needs {} in each of {} groups", x_shape,
          x.channels, w_shape, pass == Pass::input ? w.count / groups : w.channels, groups);
    }
    if (pass != Pass::input && std::ranges::any_of(options.output_padding, std::identity())) {
      fail<ValueError>("output_padding is for conv_transpose alone");
    }
    call.pass = pass;
    call.groups = groups;
    call.sliding = {
        calls::make_slides(w.spatial, options.stride, options.padding, options.dilation),
        options.channels_last};
  }

  Shape shape_of(const ImageShape& images) const {
    return images.whole(call.sliding.channels_last);
  }

  Shape result_shape() const {
    return shape_of({x.count, w.count, calls::places_in(x.spatial, call.sliding.slides)});
  }

  Shape transposed_shape(const Shape& output_padding) const {
    const Shape extra = calls::for_each_axis("output_padding", output_padding, x.spatial.size(), 0);
    Shape spatial;
    for (std::size_t axis = 0;
         const auto& [window, stride, padding, dilation] : call.sliding.slides) {
      if (extra[axis] >= std::max(stride, dilation)) {
        fail<ValueError>("output_padding {} must be less than the stride or the dilation",
                         output_padding);
      }
      const graph::Wide extent = graph::Wide{x.spatial[axis] - 1} * stride +
                                 graph::Wide{window - 1} * dilation + 1 - graph::Wide{2} * padding +
                                 extra[axis];
      if (x.spatial[axis++] < 1 || extent < 1) {
        fail<ShapeError>("x of shape {} and w of shape {} leave no result; use less padding",
                         shape_of(x), shape_of(w));
      }
      spatial.push_back(
          static_cast<std::int64_t>(std::min<graph::Wide>(extent, graph::max_elements + 1)));
    }
    return shape_of({x.count, w.channels * call.groups, spatial});
  }

  Array node(const Shape& shape, const Array& a, const Array& b) const {
    const DType dtype = result_type(a.dtype(), b.dtype());
    ops::require_floating(dtype);
    graph::require_same_device(a, b);
    if (a.size() == 0 || b.size() == 0) return ops::fill(shape, 0, dtype, a.device());
    Convolution shaped = call;
    shaped.shape = shape;
    return graph::make_call(std::move(shaped), {a.astype(dtype), b.astype(dtype)})[0];
  }

  ImageShape x, w;
  Convolution call;
};

Array with_bias(const Array& y, const Array& bias, const ConvOptions& options) {
  const std::size_t axis = options.channels_last ? y.shape().size() - 1 : 1;
  const Array wide = ops::widened(y);
  Shape shape = graph::filled(y.shape().size(), 1);
  shape[axis] = y.shape()[axis];
  return (wide + reshape(ops::parameter("bias", bias, wide, axis), shape)).astype(y.dtype());
}

}  // namespace

namespace nn {

Array conv(const Array& x, const Array& w, const ConvOptions& options) {
  const ApiScope scope("conv");
  const Problem problem(Pass::forward, x.shape(), w.shape(), options);
  return problem.node(problem.result_shape(), x, w);
}

Array conv(const Array& x, const Array& w, const Array& bias, const ConvOptions& options) {
  const ApiScope scope("conv");
  return with_bias(conv(x, w, options), bias, options);
}

Array conv_transpose(const Array& x, const Array& w, const ConvOptions& options) {
  const ApiScope scope("conv_transpose");
  const Problem problem(Pass::input, x.shape(), w.shape(), options);
  return problem.node(problem.transposed_shape(options.output_padding), x, w);
}

Array conv_transpose(const Array& x, const Array& w, const Array& bias,
                     const ConvOptions& options) {
  const ApiScope scope("conv_transpose");
  return with_bias(conv_transpose(x, w, options), bias, options);
}

Array conv_weight_gradient(const Array& dy, const Array& x, const Shape& weight_shape,
                           const ConvOptions& options) {
  const ApiScope scope("conv_weight_gradient");
  graph::check_shape(weight_shape);
  const Problem problem(Pass::weights, x.shape(), weight_shape, options);
  ops::check_gradient(dy, problem.result_shape());
  return problem.node(weight_shape, dy, x);
}

}  // namespace nn
}  // namespace sinter
