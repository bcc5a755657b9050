#include "calls/layer/sliding.hpp"

#include <algorithm>
#include <limits>
#include <span>

#include "graph/base/api_scope.hpp"
#include "graph/base/shapes.hpp"

namespace sinter::calls {

using graph::extended;
using graph::fail;

void Sliding::write_key(graph::KeyWriter& key) const {
  key.put(channels_last, slides.size());
  for (const auto& [window, stride, padding, dilation] : slides)
    key.put(window, stride, padding, dilation);
}

double Sliding::points() const {
  double count = 1;
  for (const Slide& slide : slides) count *= static_cast<double>(slide.window);
  return count;
}

std::int64_t Sliding::overhang() const {
  std::int64_t most = 0;
  for (const Slide& slide : slides)
    most = std::max(most, 2 * slide.padding + slide.stride + slide.window * slide.dilation);
  return most;
}

std::string describe(const Sliding& sliding) {
  Shape window, stride, padding, dilation;
  for (const Slide& slide : sliding.slides) {
    window.push_back(slide.window);
    stride.push_back(slide.stride);
    padding.push_back(slide.padding);
    dilation.push_back(slide.dilation);
  }
  return fmt::format("window {}, stride {}, padding {}, dilation {}, channels {}", window, stride,
                     padding, dilation, sliding.channels_last ? "last" : "first");
}

ImageShape ImageShape::of(const char* name, const Shape& shape, bool channels_last) {
  if (shape.size() < 3 || shape.size() > 5) {
    fail<ShapeError>("{} has shape {}, but needs one to three spatial axes and two others", name,
                     shape);
  }
  return {shape[0], shape[channels_last ? shape.size() - 1 : 1],
          std::span(shape.begin() + (channels_last ? 1 : 2), shape.size() - 2)};
}

Shape ImageShape::whole(bool channels_last) const {
  return channels_last ? extended(extended({count}, spatial), {channels})
                       : extended({count, channels}, spatial);
}

Shape for_each_axis(const char* name, const Shape& option, std::size_t axes, std::int64_t least) {
  if (option.size() != 1 && option.size() != axes) {
    fail<ShapeError>("{} is {}, but needs one number, or one for each of {} spatial axes", name,
                     option, axes);
  }
  for (const std::int64_t number : option) {
    if (number < least || number > std::numeric_limits<std::int32_t>::max()) {
      fail<ValueError>("{} has {}, but must be from {} to 2^31 - 1", name, number, least);
    }
  }
  return option.size() == axes ? option : graph::filled(axes, option[0]);
}

std::vector<Slide> make_slides(const Shape& window, const Shape& stride, const Shape& padding,
                               const Shape& dilation) {
  const std::size_t axes = window.size();
  const Shape windows = for_each_axis("the window", window, axes, 1);
  const Shape strides = for_each_axis("stride", stride, axes, 1);
  const Shape paddings = for_each_axis("padding", padding, axes, 0);
  const Shape dilations = for_each_axis("dilation", dilation, axes, 1);
  std::vector<Slide> slides(axes);
  for (std::size_t i = 0; i < axes; ++i)
    slides[i] = {windows[i], strides[i], paddings[i], dilations[i]};
  return slides;
}

Shape places_in(const Shape& input, const std::vector<Slide>& slides) {
  Shape spans, padded, places;
  for (std::size_t axis = 0; const Slide& slide : slides) {
    spans.push_back(reach_of(slide, 1));
    padded.push_back(input[axis] + 2 * slide.padding);
    places.push_back(graph::floor_div(padded[axis] - spans[axis], slide.stride) + 1);
    ++axis;
  }
  if (std::ranges::min(input) < 1 || std::ranges::min(places) < 1) {
    fail<ShapeError>("a window that spans {} does not fit images of {}, padded to {}", spans, input,
                     padded);
  }
  return places;
}

}  // namespace sinter::calls
