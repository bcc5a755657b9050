#pragma once

#include <array>
#include <cstdint>

namespace sinter::passes {

/// How a block takes a contraction: a tile of results at a time, of which each thread keeps a patch
/// in its registers. The operands reach it through shared memory, a batch at a time.
struct Tiling {
  /// The tile's rows, or its columns.
  struct Side {
    int threads = 1;                ///< A power of two, as all of these are.
    int each = 1;                   ///< Of a thread's patch.
    int lanes = 1;                  ///< Of those, how many are neighbours.
    int run = 1;                    ///< Neighbours in memory that a thread stages together.
    bool runs_along_sweep = false;  ///< They lie along the reduced axis, not along this side.

    int extent() const { return threads * each; }
  };

  std::array<Side, 2> sides = {};
  int depth = 1;  ///< The steps along the reduced axes in one batch.
  int step = 1;   ///< Of those, how many a thread takes at once.

  const Side& rows() const { return sides[0]; }
  const Side& columns() const { return sides[1]; }
  int patch() const { return rows().each * columns().each; }

  /// The elements of a side that each of a block's `threads` stages in one batch.
  int share(std::size_t side, int threads) const {
    return (sides[side].extent() * depth + threads - 1) / threads;
  }
};

/// The most terms that a thread adds up in single precision, before it adds them to a wider total.
inline constexpr int longest_narrow_sum = 256;

}  // namespace sinter::passes
