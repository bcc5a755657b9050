#include <algorithm>
#include <limits>

#include <sinter/convolution.hpp>
#include <sinter/joining.hpp>
#include <sinter/linalg.hpp>
#include <sinter/manipulation.hpp>

#include "calls/layer/sliding.hpp"
#include "graph/base/wide.hpp"
#include "graph/decompose.hpp"
#include "ops/nn/layers.hpp"

namespace sinter {
namespace {

using graph::ApiScope;
using graph::Convolution;
using graph::fail;
using nn::ConvOptions;
using ops::ImageShape;
using ops::spatial_of;
using Pass = Convolution::Pass;

constexpr std::int64_t most_indexed = std::numeric_limits<std::int32_t>::max();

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
    if (groups < 1 || groups > most_indexed)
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
    call.sliding.slides =
        ops::make_slides(w.spatial, options.stride, options.padding, options.dilation);
  }

  Shape shape_of(const ImageShape& images) const {
    return images.whole(call.sliding.channels_last);
  }

  Shape result_shape() const {
    return shape_of({x.count, w.count, ops::places_in(x.spatial, call.sliding.slides)});
  }

  Shape transposed_shape(const Shape& output_padding) const {
    const Shape extra = ops::for_each_axis("output_padding", output_padding, x.spatial.size(), 0);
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
    return make_node(call, dtype, shape, {a.astype(dtype), b.astype(dtype)});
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

// These three have the channels first. Each is one product, with a column for each window.

Array forward(const Convolution& call, const ImageShape& y, const Array& x, const Array& w) {
  const Array columns = ops::under_windows(x, call.sliding, y.spatial, 0);
  return matmul(reshape(w, {call.groups, y.channels / call.groups, -1}),
                reshape(columns, {y.count, call.groups, -1, graph::element_count(y.spatial)}));
}

Array input_gradient(const Convolution& call, const ImageShape& dx, const Array& dy,
                     const Array& w) {
  const Shape places = spatial_of(dy);
  const std::int64_t in_group = w.shape(0) / call.groups;
  const Array columns =
      matmul(swapaxes(reshape(ops::widened(w), {call.groups, in_group, -1}), 1, 2),
             reshape(ops::widened(dy), {dx.count, call.groups, in_group, -1}));
  const Shape windows = ImageShape{dx.count, dx.channels, spatial_of(w)}.whole(false);
  return ops::overlap_add(reshape(columns, graph::extended(windows, places)), call.sliding,
                          dx.spatial)
      .astype(dy.dtype());
}

Array weight_gradient(const Convolution& call, const Array& dy, const Array& x) {
  const Shape places = spatial_of(dy);
  const auto by_group = [&, batch = x.shape(0),
                         count = graph::element_count(places)](const Array& images) {
    return reshape(moveaxis(reshape(images, {batch, -1, count}), 0, 1),
                   {call.groups, -1, batch * count});
  };
  return matmul(by_group(dy),
                swapaxes(by_group(ops::under_windows(x, call.sliding, places, 0)), 1, 2));
}

// Few enough for cuDNN to index, if the batch is not; and otherwise to keep the columns small.
std::int64_t images_at_once(const Convolution& call, const Shape& shape,
                            const std::vector<Array>& operands) {
  constexpr double most_in_columns = 1 << 26;
  const Shape& x =
      call.pass == Pass::input ? shape : operands[call.pass == Pass::forward ? 0 : 1].shape();
  const Shape& y = call.pass == Pass::forward ? shape : operands[0].shape();
  const Shape& w = call.pass == Pass::weights ? shape : operands[1].shape();
  const std::int64_t batch = x[0];
  const std::int64_t each = std::max(graph::element_count(x), graph::element_count(y)) / batch;
  const std::int64_t places =
      graph::element_count(ImageShape::of("y", y, call.sliding.channels_last).spatial);
  const std::int64_t rows = graph::element_count(w) / w[0] * call.groups;
  const auto fit = each * batch > most_indexed
                       ? most_indexed / each
                       : static_cast<std::int64_t>(most_in_columns / static_cast<double>(rows) /
                                                   static_cast<double>(places));
  return std::max<std::int64_t>(fit, 1);
}

// The same call on each part of the batch.
Array in_parts(const Convolution& call, Shape shape, const std::vector<Array>& operands,
               std::int64_t images) {
  const bool is_summed = call.pass == Pass::weights;
  std::vector<Array> parts;
  for (std::int64_t first = 0; first < operands[0].shape(0); first += images) {
    const Slice part{first, first + images};
    const Array a = is_summed ? ops::widened(operands[0](part)) : operands[0](part);
    if (!is_summed) shape[0] = a.shape(0);
    parts.push_back(make_node(call, a.dtype(), shape,
                              {a, is_summed ? ops::widened(operands[1](part)) : operands[1]}));
  }
  return is_summed ? sum(stack(parts), 0).astype(operands[0].dtype()) : concatenate(parts);
}

}  // namespace

std::vector<Array> graph::decompose(const Convolution& call, const Shape& shape,
                                    const std::vector<Array>& operands) {
  const std::int64_t images = images_at_once(call, shape, operands);
  if (images < operands[0].shape(0)) return {in_parts(call, shape, operands, images)};
  const ImageShape result = ImageShape::of("the result", shape, call.sliding.channels_last);
  const Array a = ops::channels_first(operands[0], call.sliding);
  const Array b = ops::channels_first(operands[1], call.sliding);
  const Array elements = call.pass == Pass::forward ? forward(call, result, a, b)
                         : call.pass == Pass::input ? input_gradient(call, result, a, b)
                                                    : weight_gradient(call, a, b);
  return {ops::channels_restored(reshape(elements, result.whole(false)), call.sliding)};
}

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
