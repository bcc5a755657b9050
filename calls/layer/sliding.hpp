// Windows that slide over images: their settings, and the shapes that they give.
#pragma once

#include <string>

#include <sinter/array.hpp>

#include "graph/call.hpp"

namespace sinter::calls {

/// How a window moves along one spatial axis.
struct Slide {
  std::int64_t window, stride, padding, dilation;

  /// That of an axis which is added to give a line two.
  static constexpr Slide still() { return {.window = 1, .stride = 1, .padding = 0, .dilation = 1}; }
};

/// How many elements lie under `places` neighbouring windows.
inline std::int64_t reach_of(const Slide& slide, std::int64_t places) {
  return (places - 1) * slide.stride + (slide.window - 1) * slide.dilation + 1;
}

/// How windows move over `(batch, channels, spatial…)`.
struct Sliding {
  std::vector<Slide> slides;
  bool channels_last;

  void write_key(graph::KeyWriter& key) const;
  /// How many a window has, which may be more than an integer holds.
  double points() const;
  /// How far beyond an image a window's coordinates go.
  std::int64_t overhang() const;
};

/// One line for `explain()`.
std::string describe(const Sliding& sliding);

/// The shape of images or of weights, whichever way its axes lie.
struct ImageShape {
  std::int64_t count, channels;
  Shape spatial;

  /// Throws unless `shape`, which belongs to the argument `name`, has one to three spatial axes.
  static ImageShape of(const char* name, const Shape& shape, bool channels_last);
  Shape whole(bool channels_last) const;
};

/// An option with one number, or one for each of `axes`, as the latter. None may be below `least`.
Shape for_each_axis(const char* name, const Shape& option, std::size_t axes, std::int64_t least);

/// Checks the options of a call, and puts them together.
std::vector<Slide> make_slides(const Shape& window, const Shape& stride, const Shape& padding,
                               const Shape& dilation);

/// How many places the window has along each axis of `input`. Throws if it does not fit.
Shape places_in(const Shape& input, const std::vector<Slide>& slides);

}  // namespace sinter::calls
