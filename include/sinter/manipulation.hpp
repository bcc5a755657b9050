// The same elements in another arrangement. These fuse into whatever reads them.
#pragma once

#include <cstdint>
#include <vector>

#include <sinter/array.hpp>

#pragma GCC visibility push(default)
namespace sinter {

/// The elements in row-major order under a new shape, in which one extent may be −1.
Array reshape(const Array& a, const Shape& shape);

/// The elements in row-major order along one axis.
Array flatten(const Array& a);

/// The same values, which once evaluated lie densely in row-major order, where a view would not.
Array ascontiguousarray(const Array& a);

/// The axes in the given order, or reversed.
Array transpose(const Array& a, const Axes& order = all_axes);

/// Two axes exchanged.
Array swapaxes(const Array& a, std::int64_t first, std::int64_t second);

/// The axes `from` moved to the places `to`. The others keep their order.
Array moveaxis(const Array& a, const Axes& from, const Axes& to);

/// The last two axes exchanged, which transposes each matrix of a batch.
Array matrix_transpose(const Array& a);

/// The elements in reverse order along `axes`.
Array flip(const Array& a, const Axes& axes = all_axes);

/// `a` after `turns` quarter turns from the first axis of `plane` towards the second.
Array rot90(const Array& a, std::int64_t turns = 1, const Axes& plane = {0, 1});

/// The elements in row-major order, in memory of their own. Only an array from `wrap` needs this,
/// since any other is a value already.
Array copy(const Array& a);

/// `a` repeated along new leading axes and along axes of extent 1.
Array broadcast_to(const Array& a, const Shape& shape);

/// The shape that all of `shapes` broadcast to.
Shape broadcast_shapes(const std::vector<Shape>& shapes);

/// Each array broadcast to the shape that all have in common.
std::vector<Array> broadcast_arrays(const std::vector<Array>& arrays);

/// Every `window` that fits along `axes`. Those axes then say where it starts, and new last axes
/// run through it: `mean(sliding_window_view(v, 5), -1)` is a moving mean.
Array sliding_window_view(const Array& a, const Shape& window, const Axes& axes = all_axes);

/// New axes of extent 1 at the given places in the result.
Array expand_dims(const Array& a, const Axes& axes);

/// Without the given axes of extent 1, or without all of them.
Array squeeze(const Array& a, const Axes& axes = all_axes);

/// `a`, with shape `(1,)` if it is 0-d.
Array atleast_1d(const Array& a);
/// `a` with leading axes of extent 1 until it has two.
Array atleast_2d(const Array& a);
/// `atleast_2d(a)`, with a last axis of extent 1 if it has only two.
Array atleast_3d(const Array& a);

}  // namespace sinter
#pragma GCC visibility pop
