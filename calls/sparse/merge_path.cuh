// How the work of a sparse product is shared out. The CPU's routine compiles this too.
//
// The *path* goes over each row's entries and then over the row's end, a step for each. *Tiles* of
// equally many steps are equally much work, however long or short the rows are. The idea is that of
// Merrill and Garland, "Merge-based parallel sparse matrix-vector multiplication" (2016).
#pragma once

#include "graph/scalar/types.hpp"

namespace sinter::scalar::sparse {

// The steps between two splits. A tile has a multiple of it.
inline constexpr int grain = 256;

// Its entries form `rows + 1` *segments*. The first, its *head*, may finish a row that an earlier
// tile began. The last, its *tail*, belongs to a row that ends in a later tile.
template <class Index>
struct PathTile {
  Index first_row, first_entry;
  int rows;  // That end in it. If there are none, it has only a tail.
  int entries;
};

template <class Index>
struct Path {
  const Index* row_starts;
  const Index* splits;  // How many rows end before each multiple of `grain` steps.
  i64 steps;
  int tile_steps;

  SINTER_FN PathTile<Index> tile(i64 number) const {
    const i64 begin = number * tile_steps;
    const i64 end = begin + tile_steps < steps ? begin + tile_steps : steps;
    const Index first_row = splits[u64(begin) / grain];
    const int rows = int(splits[u64(end + grain - 1) / grain] - first_row);
    return {first_row, Index(begin - first_row), rows, int(end - begin) - rows};
  }

  // The number of the tile in which a row begins.
  SINTER_FN i64 first_tile_of(Index row) const { return (i64(row_starts[row]) + row) / tile_steps; }
};

}  // namespace sinter::scalar::sparse
