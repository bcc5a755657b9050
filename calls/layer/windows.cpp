#include "calls/layer/windows.hpp"

#include <algorithm>
#include <span>

#include <sinter/elementwise.hpp>
#include <sinter/manipulation.hpp>
#include <sinter/reduction.hpp>

#include "ops/core/lookup.hpp"

namespace sinter::calls {
namespace {

using namespace ops;

// Along one spatial axis, a coordinate for each point of the window and each position.
struct Source {
  Array coordinate;
  std::optional<Array> exists = {};  // Beyond the condition that it is in range.
};

Shape extents_of_window(const Sliding& sliding) {
  Shape extents;
  for (const Slide& slide : sliding.slides) extents.push_back(slide.window);
  return extents;
}

// The most windows that span one position.
std::int64_t overlaps(const Slide& slide, std::int64_t places) {
  return std::min(ceil_div(reach_of(slide, 1), slide.stride), places);
}

// The place that is `back` before the last to start by `position`, and how far that lies into it.
std::pair<Array, Array> window_before(const Slide& slide, std::int64_t places,
                                      const Array& position, const Array& back) {
  const Array padded = position + slide.padding;
  const Array place = minimum(floor_divide(padded, slide.stride), places - 1) - back;
  return {place, padded - place * slide.stride};
}

// `locate(slide, extent, point, position)` gives the `Source` along an axis of `images`.
template <class Locate>
Array gather_windows(const Array& images, const Sliding& sliding, const Shape& points,
                     const Shape& positions, const Scalar& absent, Locate locate) {
  const Shape shape = extended(extended({images.shape(0), images.shape(1)}, points), positions);
  const auto along = [&](std::size_t axis) {
    Shape line = filled(shape.size(), 1);
    line[axis] = shape[axis];
    return reshape(positions_up_to(shape[axis], images.device()), line);
  };

  Selection selection{shape, {View{{{0, 1, 0}, {0, 1, 1}}}, {}}, {}, true};
  std::optional<Array> inside;
  for (std::size_t axis = 2; const Slide& slide : sliding.slides) {
    const auto [coordinate, exists] =
        locate(slide, images.shape()[axis], along(axis), along(axis + positions.size()));
    const Array nearest = clip(coordinate, 0, images.shape()[axis] - 1);
    const Array found = exists ? *exists & (coordinate == nearest) : coordinate == nearest;
    inside = inside ? *inside & found : found;
    selection.picks.view.picks.emplace_back();
    selection.picks.indexed.push_back(axis++);
    selection.indices.push_back(nearest);
  }
  selection.picks.view = canonical(selection.picks.view, shape);
  return where(inside.value(), read(images, selection), absent);
}

}  // namespace

Array channels_first(const Array& images, const Sliding& sliding) {
  return sliding.channels_last ? moveaxis(images, -1, 1) : images;
}

Array channels_restored(const Array& images, const Sliding& sliding) {
  return sliding.channels_last ? moveaxis(images, 1, -1) : images;
}

Shape spatial_of(const Array& images) {
  return std::span(images.shape().begin() + 2, images.shape().end());
}

Axes window_axes(const Sliding& sliding) {
  Shape axes;
  while (axes.size() < sliding.slides.size()) axes.push_back(2 + std::ssize(axes));
  return axes;
}

Array under_windows(const Array& x, const Sliding& sliding, const Shape& places,
                    const Scalar& padding) {
  const auto locate = [](const Slide& slide, std::int64_t /*extent*/, const Array& point,
                         const Array& place) {
    return Source{place * slide.stride + (point * slide.dilation - slide.padding)};
  };
  return gather_windows(x, sliding, extents_of_window(sliding), places, padding, locate);
}

Array covering(const Array& y, const Sliding& sliding, const Shape& input, const Scalar& none) {
  Shape counts;
  for (const Slide& slide : sliding.slides)
    counts.push_back(overlaps(slide, y.shape()[2 + counts.size()]));
  const auto locate = [](const Slide& slide, std::int64_t places, const Array& back,
                         const Array& position) {
    const auto [place, offset] = window_before(slide, places, position, back);
    return Source{place, offset < slide.window};
  };
  return gather_windows(y, sliding, counts, input, none, locate);
}

// Each position looks through the windows that span it, or the points of a window if those are
// fewer.
Array overlap_add(const Array& windows, const Sliding& sliding, const Shape& input) {
  Shape order{0, 1}, paired{windows.shape(0), windows.shape(1)}, counts;
  for (std::int64_t axis = 2; const Slide& slide : sliding.slides) {
    const std::int64_t places = windows.shape(axis + std::ssize(input));
    order.push_back(axis + std::ssize(input));
    order.push_back(axis++);
    paired.push_back(places * slide.window);
    counts.push_back(std::min(overlaps(slide, places), slide.window));
  }
  const auto locate = [](const Slide& slide, std::int64_t extent, const Array& count,
                         const Array& position) {
    const std::int64_t places = extent / slide.window;
    if (slide.window <= overlaps(slide, places)) {
      const Array start = position + slide.padding - count * slide.dilation;
      return Source{floor_divide(start, slide.stride) * slide.window + count,
                    start % slide.stride == 0};
    }
    const auto [place, offset] = window_before(slide, places, position, count);
    const Array point = floor_divide(offset, slide.dilation);
    return Source{place * slide.window + point,
                  (point < slide.window) & (offset % slide.dilation == 0)};
  };
  return sum(
      gather_windows(reshape(transpose(windows, order), paired), sliding, counts, input, 0, locate),
      window_axes(sliding));
}

}  // namespace sinter::calls
