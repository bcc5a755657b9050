// The sum of squared deviations over a tile. Welford's update does not vectorise, but a tile is in
// cache, where two passes over it are cheap.
#pragma once

#include <algorithm>

#include "backend/cpu/lanes.hpp"
#include "backend/cpu/reducers.hpp"

namespace sinter::cpu {

template <class T>
struct SpreadLoops {
  using f64 = scalar::f64;
  using State = scalar::Spread<f64>;

  /// Measured from one of its elements, a tile's sum of squares is at most its length times its
  /// spread. So for floats, a double has the digits to spare for one pass and a subtraction.
  static constexpr bool one_pass = sizeof(T) < sizeof(f64);

  /// The state after `length` elements.
  static SINTER_FN State of_run(const T* values, std::int64_t length) {
    const f64 origin = values[0];
    f64 total = 0;
    f64 squares = 0;
#pragma omp simd reduction(+ : total, squares) simdlen(16)
    for (std::int64_t i = 0; i < length; ++i) {
      const f64 step = values[i] - origin;
      total += step;
      if constexpr (one_pass) squares += step * step;
    }
    const f64 mean = total / f64(length);
    if constexpr (one_pass) return {f64(length), origin, mean, squares - total * mean};
#pragma omp simd reduction(+ : squares) simdlen(16)
    for (std::int64_t i = 0; i < length; ++i) squares += scalar::square(values[i] - origin - mean);
    return {f64(length), origin, mean, squares};
  }

  /// As `Reducer::take_rows`.
  static SINTER_FN void take_rows(void* states, const ReducerInput& tile) {
    for (std::int64_t row = 0; row < tile.rows; ++row) {
      static_cast<State*>(states)[row].merge(
          of_run(static_cast<const T*>(tile.values) + row * tile.length, tile.length));
    }
  }

  /// Takes `lines` lines, `gap` apart, whose first `width` columns cycle through `rows` states.
  static SINTER_FN void take_strip(State* states, std::int64_t rows, const T* values,
                                   std::int64_t width, std::int64_t lines, std::int64_t gap) {
    f64 mean[strip_width] = {};
    f64 squares[strip_width] = {};
    for (std::int64_t at = 0; at < lines * gap; at += gap) {
      for (std::int64_t k = 0; k < width; ++k) mean[k] += f64(values[at + k]) - values[k];
    }
    for (std::int64_t k = 0; k < width; ++k) mean[k] /= f64(lines);
    for (std::int64_t at = 0; at < lines * gap; at += gap) {
      for (std::int64_t k = 0; k < width; ++k)
        squares[k] += scalar::square(f64(values[at + k]) - values[k] - mean[k]);
    }
    for (std::int64_t k = 0, row = 0; k < width; ++k, row = row + 1 == rows ? 0 : row + 1) {
      states[row].merge({f64(lines), values[k], mean[k], squares[k]});
    }
  }

  /// As `Reducer::take_columns`.
  static SINTER_FN void take_columns(void* states, const ReducerInput& tile) {
    const std::int64_t rows = tile.rows;
    const T* values = static_cast<const T*>(tile.values);
    std::int64_t lines = tile.length;
    if (const std::int64_t joined = lines_to_join(rows, lines); joined > 1) {
      take_strip(static_cast<State*>(states), rows, values, joined * rows, lines / joined,
                 joined * rows);
      values += lines / joined * joined * rows;
      lines %= joined;
    }
    for (std::int64_t first = 0; lines > 0 && first < rows; first += strip_width) {
      take_strip(static_cast<State*>(states) + first, rows, values + first,
                 std::min(strip_width, rows - first), lines, rows);
    }
  }
};

}  // namespace sinter::cpu
