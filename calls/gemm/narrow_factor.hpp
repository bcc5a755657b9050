#pragma once

#include <cstddef>
#include <cstdint>

#include <sinter/dtype.hpp>

namespace sinter::calls {

/// Some consecutive indices.
struct Interval {
  std::int64_t first, count;
};

/// One factor of a product in the CPU's memory, which is read as float32 a piece at a time. Its
/// *lines* are dense, and run along the inner axis or else along the factor's other, *outer* axis.
struct NarrowFactor {
  /// What int8 elements are multiplied by. Each product rounds to their dtype.
  struct Scales {
    const std::byte* data = nullptr;
    DType dtype = float32;
    std::int64_t between_lines = 0, along_line = 0;
  };

  const std::byte* data;
  DType dtype;  ///< float32, a half type or int8.
  std::int64_t line_count, between_lines;
  bool runs_along_inner;
  Scales scales = {};

  /// Writes a `part` of each of the `lines`, end to end.
  void widen(float* out, Interval lines, Interval part) const;

  /// Writes a block in the factor's own order, and returns the length of its lines.
  std::int64_t widen_block(float* out, Interval outer, Interval inner) const {
    const Interval part = runs_along_inner ? inner : outer;
    widen(out, runs_along_inner ? outer : inner, part);
    return part.count;
  }
};

}  // namespace sinter::calls
