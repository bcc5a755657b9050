// The same elements in another arrangement. These fuse into whatever reads them.
#pragma once

#include <cstdint>

#include <sinter/array.hpp>

namespace sinter {

/// The elements in row-major order under a new shape, in which one extent may be −1.
Array reshape(const Array& a, const Shape& shape);

/// The axes in the given order, or reversed.
Array transpose(const Array& a, const Axes& order = all_axes);

/// Two axes exchanged.
Array swapaxes(const Array& a, std::int64_t first, std::int64_t second);

/// The elements in reverse order along `axes`.
Array flip(const Array& a, const Axes& axes = all_axes);

/// `a` repeated along new leading axes and along axes of extent 1.
Array broadcast_to(const Array& a, const Shape& shape);

/// New axes of extent 1 at the given places in the result.
Array expand_dims(const Array& a, const Axes& axes);

/// Without the given axes of extent 1, or without all of them.
Array squeeze(const Array& a, const Axes& axes = all_axes);

}  // namespace sinter
