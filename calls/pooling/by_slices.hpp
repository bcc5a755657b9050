// Max pooling as a stencil. Slices are cheaper to address than gathered elements, but each is code
// of its own.
#pragma once

#include "calls/pooling/call.hpp"

namespace sinter::calls {

/// The most points that a window may have for these.
inline constexpr std::int64_t most_slices = 32;

/// The maxima, which have the shape `places`.
Array maxima_of_slices(const Array& x, const Sliding& sliding, const Shape& places);

/// The backward pass, from dy, x and y.
Array gradient_of_slices(const Pooling& call, const std::vector<Array>& operands);

}  // namespace sinter::calls
