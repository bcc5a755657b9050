#include "backend/cpu/tile_access.hpp"

#include <algorithm>
#include <cstring>

#include "graph/scalar/types.hpp"

namespace sinter::cpu {
namespace {

using scalar::i64;

// Calls `visit` with a value of a type that is `width` bytes wide.
template <class Visit>
void with_width(std::int64_t width, Visit&& visit) {
  struct Wide {
    scalar::u64 low, high;
  };
  switch (width) {
    case 1: return visit(scalar::u8{});
    case 2: return visit(scalar::u16{});
    case 4: return visit(scalar::u32{});
    case 8: return visit(scalar::u64{});
    default: return visit(Wide{});
  }
}

template <class T>
T* as(std::byte* bytes) {
  return reinterpret_cast<T*>(bytes);
}

template <class T>
const T* as(const std::byte* bytes) {
  return reinterpret_cast<const T*>(bytes);
}

template <class T>
void copy_run(T* __restrict to, const T* __restrict from, std::int64_t stride,
              std::int64_t length) {
  if (stride == 0) {
    std::fill_n(to, length, *from);
  } else if (stride == 1 && length > 8) {
    std::copy_n(from, length, to);
  } else {
    for (std::int64_t i = 0; i < length; ++i) to[i] = from[i * stride];
  }
}

// How many guards from the first are equal to it.
std::int64_t equal_guards(const std::uint8_t* guards, std::int64_t count) {
  const void* change = std::memchr(guards, guards[0] == 0 ? 1 : 0, static_cast<std::size_t>(count));
  return change ? static_cast<const std::uint8_t*>(change) - guards : count;
}

}  // namespace

TileAccess::TileAccess(const passes::Kernel& kernel, const passes::Instruction& instruction,
                       bool by_column)
    : by_column_(by_column || instruction.level != passes::Level::element),
      width_(itemsize(instruction.dtype)) {
  for (std::size_t axis = kernel.extents.size(); axis-- > 0;) {
    Axes& axes = (axis < kernel.kept_axes) == by_column_ ? inner_ : outer_;
    const std::int64_t stride = instruction.address.strides[axis];
    if (!axes.empty() && stride == axes.back().stride * axes.back().extent) {
      axes.back().extent *= kernel.extents[axis];
    } else {
      axes.push_back({kernel.extents[axis], stride});
    }
  }
  if (outer_.empty()) outer_.push_back({1, 0});
}

std::int64_t TileAccess::offset_of(const Axes& axes, std::int64_t position) {
  std::int64_t offset = 0;
  for (std::size_t i = 0; i + 1 < axes.size(); ++i) {
    offset += position % axes[i].extent * axes[i].stride;
    position /= axes[i].extent;
  }
  return offset + position * axes.back().stride;
}

// Calls `visit(offset, length)` for each stretch of `span` along the innermost axis.
template <class Visit>
void TileAccess::for_each_run(const Axes& axes, Span span, Visit&& visit) {
  if (axes.size() == 1) return visit(span.first * axes[0].stride, span.count);
  std::int64_t along = span.first % axes[0].extent;
  std::int64_t across = span.first / axes[0].extent % axes[1].extent;
  std::int64_t line = offset_of(axes, span.first - along);
  for (std::int64_t done = 0; done < span.count; along = 0) {
    const std::int64_t length = std::min(axes[0].extent - along, span.count - done);
    visit(line + along * axes[0].stride, length);
    done += length;
    line += axes[1].stride;
    if (++across == axes[1].extent) {
      across = 0;
      line = offset_of(axes, span.first + done);
    }
  }
}

// Calls `visit(offset, position in the register, length)` for each evenly strided stretch.
template <class Visit>
void TileAccess::for_each_run(const Tile& tile, Visit&& visit) const {
  const Span inner = by_column_ ? tile.rows : tile.elements;
  std::int64_t position = 0;
  for_each_run(outer_, by_column_ ? tile.elements : tile.rows,
               [&](std::int64_t start, std::int64_t lines) {
                 for (std::int64_t line = 0; line < lines; ++line) {
                   for_each_run(inner_, inner, [&](std::int64_t offset, std::int64_t length) {
                     visit(start + line * outer_[0].stride + offset, position, length);
                     position += length;
                   });
                 }
               });
}

std::optional<std::int64_t> TileAccess::dense_start(const Tile& tile) const {
  const Span inner = by_column_ ? tile.rows : tile.elements;
  const Span outer = by_column_ ? tile.elements : tile.rows;
  const auto steps_by = [](const Axes& axes, Span span, std::int64_t stride) {
    return span.count == 1 ||
           (axes[0].stride == stride && span.first % axes[0].extent + span.count <= axes[0].extent);
  };
  if (!steps_by(inner_, inner, 1) || !steps_by(outer_, outer, inner.count)) return std::nullopt;
  return offset_of(inner_, inner.first) + offset_of(outer_, outer.first);
}

void TileAccess::load(std::byte* tile_data, const std::byte* array, const Tile& tile) const {
  with_width(width_, [&, stride = inner_[0].stride]<class T>(T) {
    for_each_run(tile, [&](std::int64_t offset, std::int64_t position, std::int64_t length) {
      copy_run(as<T>(tile_data) + position, as<T>(array) + offset, stride, length);
    });
  });
}

void TileAccess::store(std::byte* array, const std::byte* tile_data, const Tile& tile) const {
  with_width(width_, [&, stride = inner_[0].stride]<class T>(T) {
    for_each_run(tile, [&](std::int64_t offset, std::int64_t position, std::int64_t length) {
      const T* __restrict from = as<T>(tile_data) + position;
      T* __restrict to = as<T>(array) + offset;
      if (stride == 1 && length > 8) {
        std::copy_n(from, length, to);
      } else {
        for (std::int64_t i = 0; i < length; ++i) to[i * stride] = from[i];
      }
    });
  });
}

void TileAccess::gather(std::byte* tile_data, const std::byte* array, Irregular how,
                        const Tile& tile) const {
  with_width(width_, [&, stride = inner_[0].stride]<class T>(T zero) {
    for_each_run(tile, [&](std::int64_t offset, std::int64_t position, std::int64_t length) {
      T* to = as<T>(tile_data) + position;
      for (std::int64_t i = 0, count = 0; i < length; i += count) {
        count = how.guards ? equal_guards(how.guards + position + i, length - i) : length;
        if (!how.is_used(position + i)) {
          std::fill_n(to + i, count, zero);
        } else if (!how.displacements) {
          copy_run(to + i, as<T>(array) + (offset + i * stride), stride, count);
        } else {
          for (std::int64_t j = i; j < i + count; ++j)
            to[j] = as<T>(array)[offset + j * stride + how.displacements[position + j]];
        }
      }
    });
  });
}

void TileAccess::scatter(std::byte* array, const std::byte* tile_data, Irregular how,
                         const ElementUpdate* update, const Tile& tile) const {
  with_width(width_, [&, stride = inner_[0].stride]<class T>(T) {
    for_each_run(tile, [&](std::int64_t offset, std::int64_t position, std::int64_t length) {
      for (std::int64_t at = position; at < position + length; ++at, offset += stride) {
        if (!how.is_used(at)) continue;
        const std::int64_t target = offset + how.displacement(at);
        if (update) {
          (*update)(array + target * width_, tile_data, at);
        } else {
          as<T>(array)[target] = as<T>(tile_data)[at];
        }
      }
    });
  });
}

void TileAccess::write_within(std::byte* tile_data, std::int64_t base, std::int64_t extent,
                              Irregular how, const Tile& tile) const {
  const std::int64_t stride = inner_[0].stride;
  const auto holds = [&](std::int64_t index) { return index >= 0 && index < extent; };
  for_each_run(tile, [&](std::int64_t offset, std::int64_t position, std::int64_t length) {
    bool* to = as<bool>(tile_data) + position;
    const std::int64_t first = base + offset;
    if (how.displacements || (stride != 0 && stride != 1)) {
      for (std::int64_t i = 0; i < length; ++i)
        to[i] = holds(first + i * stride + how.displacement(position + i));
      return;
    }
    std::fill_n(to, length, stride == 0 && holds(first));
    if (stride == 0) return;
    std::fill(to + std::clamp<std::int64_t>(-first, 0, length),
              to + std::clamp<std::int64_t>(extent - first, 0, length), true);
  });
}

void TileAccess::write_offsets(std::byte* tile_data, std::int64_t base, const Tile& tile) const {
  const std::int64_t stride = inner_[0].stride;
  for_each_run(tile, [&](std::int64_t offset, std::int64_t position, std::int64_t length) {
    for (std::int64_t i = 0; i < length; ++i)
      as<i64>(tile_data)[position + i] = base + offset + i * stride;
  });
}

void fill(std::byte* destination, const void* element, std::int64_t width, std::int64_t count) {
  with_width(width, [&]<class T>(T value) {
    std::memcpy(&value, element, sizeof value);
    std::fill_n(as<T>(destination), count, value);
  });
}

void spread(std::byte* tile_data, const std::byte* row_values, std::int64_t width, const Tile& tile,
            bool by_column) {
  const std::int64_t rows = tile.rows.count;
  const std::int64_t length = tile.elements.count;
  with_width(width, [&]<class T>(T) {
    if (by_column) {
      for (std::int64_t i = 0; i < length; ++i)
        std::copy_n(as<T>(row_values), rows, as<T>(tile_data) + i * rows);
    } else {
      for (std::int64_t row = 0; row < rows; ++row)
        std::fill_n(as<T>(tile_data) + row * length, length, as<T>(row_values)[row]);
    }
  });
}

}  // namespace sinter::cpu
