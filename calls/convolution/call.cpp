#include "calls/convolution/call.hpp"

#include <algorithm>

#include <sinter/joining.hpp>
#include <sinter/linalg.hpp>
#include <sinter/manipulation.hpp>
#include <sinter/reduction.hpp>

#include "calls/layer/windows.hpp"
#include "ops/core/precision.hpp"

namespace sinter::calls {
namespace {

using Pass = Convolution::Pass;

// These three have the channels first. Each is one product, with a column for each window.

Array forward(const Convolution& call, const ImageShape& y, const Array& x, const Array& w) {
  const Array columns = under_windows(x, call.sliding, y.spatial, 0);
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
  return overlap_add(reshape(columns, graph::extended(windows, places)), call.sliding, dx.spatial)
      .astype(dy.dtype());
}

Array weight_gradient(const Convolution& call, const Array& dy, const Array& x) {
  const Shape places = spatial_of(dy);
  const auto by_group = [&, batch = x.shape(0),
                         count = graph::element_count(places)](const Array& images) {
    return reshape(moveaxis(reshape(images, {batch, -1, count}), 0, 1),
                   {call.groups, -1, batch * count});
  };
  return matmul(by_group(dy), swapaxes(by_group(under_windows(x, call.sliding, places, 0)), 1, 2));
}

// Few enough for cuDNN to index, if the batch is not; and otherwise to keep the columns small.
std::int64_t images_at_once(const Convolution& call, const std::vector<Array>& operands) {
  const Shape& shape = call.shape;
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
  const auto fit = each * batch > Convolution::most_indexed
                       ? Convolution::most_indexed / each
                       : static_cast<std::int64_t>(most_in_columns / static_cast<double>(rows) /
                                                   static_cast<double>(places));
  return std::max<std::int64_t>(fit, 1);
}

// The same call on each part of the batch.
Array in_parts(Convolution call, const std::vector<Array>& operands, std::int64_t images) {
  const bool is_summed = call.pass == Pass::weights;
  std::vector<Array> parts;
  for (std::int64_t first = 0; first < operands[0].shape(0); first += images) {
    const Slice part{first, first + images};
    const Array a = is_summed ? ops::widened(operands[0](part)) : operands[0](part);
    if (!is_summed) call.shape[0] = a.shape(0);
    parts.push_back(
        graph::make_call(call, {a, is_summed ? ops::widened(operands[1](part)) : operands[1]})[0]);
  }
  return is_summed ? sum(stack(parts), 0).astype(operands[0].dtype()) : concatenate(parts);
}

}  // namespace

std::string_view Convolution::name() const {
  constexpr std::string_view names[] = {"conv", "conv_transpose", "conv_weight_gradient"};
  return names[static_cast<std::size_t>(pass)];
}

Types Convolution::results(const Types& operands) const { return {{operands[0].dtype, shape}}; }

void Convolution::write_key(KeyWriter& key) const {
  key.put(pass, groups, shape);
  sliding.write_key(key);
}

std::optional<std::vector<Array>> Convolution::decompose(const std::vector<Array>& operands) const {
  const std::int64_t images = images_at_once(*this, operands);
  if (images < operands[0].shape(0)) return std::vector{in_parts(*this, operands, images)};
  const ImageShape result = ImageShape::of("the result", shape, sliding.channels_last);
  const Array a = channels_first(operands[0], sliding);
  const Array b = channels_first(operands[1], sliding);
  const Array elements = pass == Pass::forward ? forward(*this, result, a, b)
                         : pass == Pass::input ? input_gradient(*this, result, a, b)
                                               : weight_gradient(*this, a, b);
  return std::vector{channels_restored(reshape(elements, result.whole(false)), sliding)};
}

std::vector<const Routine*> Convolution::routines() const {
  return {&convolution_in_strips, &convolution_of_thin_images, &convolution_on_cudnn};
}

}  // namespace sinter::calls
