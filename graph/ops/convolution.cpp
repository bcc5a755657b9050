#include <algorithm>

#include <sinter/convolution.hpp>
#include <sinter/linalg.hpp>
#include <sinter/manipulation.hpp>

#include "graph/ops/decompose.hpp"
#include "graph/ops/layers.hpp"
#include "graph/ops/sliding.hpp"
#include "graph/wide.hpp"

namespace sinter {
namespace {

using graph::Convolution;
using graph::fail;
using graph::ImageShape;
using graph::Operation;
using nn::ConvOptions;
using Pass = Convolution::Pass;

// The checked arguments of a call.
struct Problem {
  Problem(Pass pass, const Shape& x_shape, const Shape& w_shape, const ConvOptions& options)
      : x(ImageShape::of("x", x_shape, options.channels_last)),
        w(ImageShape::of("w", w_shape, options.channels_last)),
        call{pass, options.groups, {{}, options.channels_last}} {
    if (x_shape.size() != w_shape.size()) {
      fail<ShapeError>("x of shape {} and w of shape {} need as many axes", x_shape, w_shape);
    }
    const std::int64_t groups = options.groups;
    graph::for_each_axis("groups", groups, 1, 1);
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
    call.sliding.slides =
        graph::make_slides(w.spatial, options.stride, options.padding, options.dilation);
  }

  Shape shape_of(const ImageShape& images) const {
    return images.whole(call.sliding.channels_last);
  }

  Shape result_shape() const {
    return shape_of({x.count, w.count, places_in(x.spatial, call.sliding.slides)});
  }

  Shape transposed_shape(const Shape& output_padding) const {
    const Shape extra = graph::for_each_axis("output_padding", output_padding, x.spatial.size(), 0);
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
    graph::widened_input(a.astype(dtype));
    graph::require_same_device(a, b);
    if (a.size() == 0 || b.size() == 0) return graph::fill(shape, 0, dtype, a.device());
    return make_node(call, dtype, shape, {a.astype(dtype), b.astype(dtype)});
  }

  ImageShape x, w;
  Convolution call;
};

Array with_bias(const Array& y, const Array& bias, const ConvOptions& options) {
  const std::size_t axis = options.channels_last ? y.shape().size() - 1 : 1;
  const Array wide = graph::widened(y);
  Shape shape = graph::filled(y.shape().size(), 1);
  shape[axis] = y.shape()[axis];
  return (wide + reshape(graph::parameter("bias", bias, wide, axis), shape)).astype(y.dtype());
}

}  // namespace

// Each is one product with the windows laid out as the columns of a matrix.
std::vector<Array> graph::decompose(const Convolution& call, const Shape& shape,
                                    const std::vector<Array>& operands) {
  const auto& [pass, groups, sliding] = call;
  const ImageShape result = ImageShape::of("the result", shape, sliding.channels_last);
  const Array a = channels_first(operands[0], sliding);
  const Array b = channels_first(operands[1], sliding);
  const std::int64_t batch = a.shape(0);
  Array product;
  if (pass == Pass::weights) {
    const Shape places = ImageShape::of("dy", a.shape(), false).spatial;
    const std::int64_t count = element_count(places);
    const auto by_group = [&](const Array& images) {
      return reshape(moveaxis(reshape(images, {batch, -1, count}), 0, 1),
                     {call.groups, -1, batch * count});
    };
    product = matmul(by_group(a), swapaxes(by_group(under_windows(b, sliding, places, 0)), 1, 2));
  } else {
    const bool forward = pass == Pass::forward;
    const Array columns = forward ? under_windows(a, sliding, result.spatial, 0)
                                  : over_positions(a, sliding, result.spatial);
    const Array grouped = reshape(b, {groups, b.shape(0) / groups, b.shape(1), -1});
    product = matmul(reshape(forward ? grouped : swapaxes(grouped, 1, 2),
                             {groups, result.channels / groups, -1}),
                     reshape(columns, {batch, groups, -1, element_count(result.spatial)}));
  }
  return {channels_restored(reshape(product, result.whole(false)), sliding)};
}

namespace nn {

Array conv(const Array& x, const Array& w, const ConvOptions& options) {
  const Operation operation("conv");
  const Problem problem(Pass::forward, x.shape(), w.shape(), options);
  return problem.node(problem.result_shape(), x, w);
}

Array conv(const Array& x, const Array& w, const Array& bias, const ConvOptions& options) {
  const Operation operation("conv");
  return with_bias(conv(x, w, options), bias, options);
}

Array conv_transpose(const Array& x, const Array& w, const ConvOptions& options) {
  const Operation operation("conv_transpose");
  const Problem problem(Pass::input, x.shape(), w.shape(), options);
  return problem.node(problem.transposed_shape(options.output_padding), x, w);
}

Array conv_transpose(const Array& x, const Array& w, const Array& bias,
                     const ConvOptions& options) {
  const Operation operation("conv_transpose");
  return with_bias(conv_transpose(x, w, options), bias, options);
}

Array conv_weight_gradient(const Array& dy, const Array& x, const Shape& weight_shape,
                           const ConvOptions& options) {
  const Operation operation("conv_weight_gradient");
  graph::check_shape(weight_shape);
  const Problem problem(Pass::weights, x.shape(), weight_shape, options);
  graph::check_gradient(dy, problem.result_shape());
  return problem.node(weight_shape, dy, x);
}

}  // namespace nn
}  // namespace sinter
