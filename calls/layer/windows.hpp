// The elements under sliding windows, in ordinary operations. Layers are decomposed with these.
#pragma once

#include "calls/layer/sliding.hpp"

namespace sinter::calls {

/// Moves the channels to axis 1, and back.
Array channels_first(const Array& images, const Sliding& sliding);
Array channels_restored(const Array& images, const Sliding& sliding);

/// The spatial extents of images or weights that have their channels first.
Shape spatial_of(const Array& images);

/// The axes of the arrays below that run over a window.
Axes window_axes(const Sliding& sliding);

/// `(batch, channels, window…, places…)`: the elements of `x` under each window, or `padding`.
Array under_windows(const Array& x, const Sliding& sliding, const Shape& places,
                    const Scalar& padding);

/// `(batch, channels, overlaps…, input…)`: the elements of `y` whose windows, which must not be
/// dilated, cover each position of the input; and `none` where there are fewer.
Array covering(const Array& y, const Sliding& sliding, const Shape& input, const Scalar& none);

/// Adds each element of `windows`, shaped as `under_windows` gives them, to its position.
Array overlap_add(const Array& windows, const Sliding& sliding, const Shape& input);

}  // namespace sinter::calls
