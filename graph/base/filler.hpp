#pragma once

#include <cstddef>
#include <functional>
#include <span>

#include <sinter/array.hpp>

namespace sinter::graph {

/// Writes the `piece` of some bytes that starts at `offset`. Threads may call it at once.
using Filler = std::function<void(std::span<std::byte> piece, std::size_t offset)>;

/// An array on the default device whose bytes come from `fill`, and are never all on the host. This
/// thread calls `progress` with the number of those that are done, every so often and at the end.
Array from_pieces(const Shape& shape, DType dtype, const Filler& fill,
                  const std::function<void(std::size_t)>& progress);

}  // namespace sinter::graph
