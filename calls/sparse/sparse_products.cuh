// A sparse matrix times a dense one. A block of the first kernel adds up the segments of one tile,
// and the second joins the rows that cross tiles. The order of additions follows from the indices.

namespace sinter::scalar::sparse {

template <class T>
SINTER_FN auto widened(T x) {
  if constexpr (is_half<T>) {
    return widen(x);
  } else {
    return x;
  }
}

// The matrix passes through the caches once, and must leave them to the dense operand.
template <class T>
SINTER_FN T load_once(const T* from) {
#if defined(__CUDA_ARCH__) && __CUDA_ARCH__ >= 800
#define SINTER_LOAD_ONCE "ld.global.nc.L1::no_allocate.L2::cache_hint"
  u64 policy;
  asm("createpolicy.fractional.L2::evict_first.b64 %0, 1.0;" : "=l"(policy));
  if constexpr (sizeof(T) == 4) {
    u32 bits;
    asm(SINTER_LOAD_ONCE ".b32 %0, [%1], %2;" : "=r"(bits) : "l"(from), "l"(policy));
    return bit_cast<T>(bits);
  } else if constexpr (sizeof(T) == 8) {
    u64 bits;
    asm(SINTER_LOAD_ONCE ".b64 %0, [%1], %2;" : "=l"(bits) : "l"(from), "l"(policy));
    return bit_cast<T>(bits);
  }
#endif
  return *from;
}

// The sums of `width` neighbouring columns.
template <class T, int width>
struct Sums {
  using Wide = decltype(widened(T()));
  Wide column[width];

  SINTER_FN void merge(const Sums& other) {
    SINTER_UNROLL for (int c = 0; c < width; ++c) column[c] = add(column[c], other.column[c]);
  }
  SINTER_FN void add_product(T value, Vector<T, width> x) {
    SINTER_UNROLL for (int c = 0; c < width; ++c) {
      if constexpr (is_float<Wide> || is_complex<Wide>) {
        column[c] = multiply_add(widened(value), widened(x[c]), column[c]);
      } else {
        column[c] = add(column[c], multiply(value, x[c]));
      }
    }
  }
  SINTER_FN void store(T* to) const {
    Chunk<T, width> chunk;
    SINTER_UNROLL for (int c = 0; c < width; ++c) chunk[c] = cast<T>(column[c]);
    store_vector(to, chunk);
  }
};

struct Segment {
  int begin, end;
};

// A *team* of `lanes` threads covers a slab of the result's columns, with `width` for each thread.
// A tile has `items` steps for each thread of the block.
template <class T, class Index, int threads, int items, int lanes, int width>
struct Product {
  static_assert(threads * items % grain == 0);
  using Sum = Sums<T, width>;
  using Block = Row<lanes, threads / lanes, threads / 32 * lanes * sizeof(Sum)>;

  // With one column, each thread multiplies the entries that it loads.
  static constexpr bool is_vector = lanes * width == 1;
  // The most terms that a team takes of one segment, which is its share of a tile and some more.
  static constexpr int most_terms = items * lanes + 24;
  static constexpr int batch = is_vector ? 2 : 4;  // Of terms that a thread loads at once.

  struct Entry {
    T value;
    Index column;
  };

  // What a block keeps of its tile.
  template <class Term>
  struct Staged {
    Term terms[threads * items];
    u16 bounds[threads * items + 2];  // Of the segments.
  };

  struct Scratch {
    Sum shown[threads / 32 * lanes];
    int long_segments[threads];
    int long_count;
  };

  Path<Index> path;
  T* y;
  Sum* ends;   // For each tile, its head and then its tail.
  i64 chunks;  // Of `width` columns, in a row of `y`.
  u32 slabs;
  Scratch& scratch;

  SINTER_FN u32 block() const { return blockIdx.x / slabs; }
  SINTER_FN i64 chunk() const { return i64(blockIdx.x % slabs) * lanes + threadIdx.x % lanes; }
  SINTER_FN Sum& head(i64 tile) const { return ends[2 * tile * chunks + chunk()]; }
  SINTER_FN Sum& tail(i64 tile) const { return ends[(2 * tile + 1) * chunks + chunk()]; }
  SINTER_FN T* row_of_y(i64 row) const { return y + (row * chunks + chunk()) * width; }

  // Gives `put` the sum of each of `count` segments. `add_up` sums every so many terms of one. The
  // fewer the segments, the more teams share each, and the whole block takes those that are long.
  template <class Find, class AddUp, class Put>
  SINTER_FN void sum_segments(int count, Find find, AddUp add_up, Put put) const {
    if (threadIdx.x == 0) scratch.long_count = 0;
    __syncthreads();
    const bool is_inside = chunk() < chunks;
    int bits = 0;  // Of the number of teams.
    while ((lanes << bits) < 32 && (2 * lanes << bits) * count <= threads) ++bits;
    const int teams = 1 << bits, team = Block::part() & (teams - 1);
    for (int first = 0; first < count; first += Block::count >> bits) {
      const int s = first + (Block::part() >> bits);
      const Segment own = s < count ? find(s) : Segment();
      const bool is_long = own.end - own.begin > most_terms * teams;
      Sum sum = is_inside && !is_long ? add_up(own.begin + team, own.end, teams) : Sum();
      for (int gap = lanes; gap < lanes * teams; gap *= 2)
        sum.merge(from_lane(sum, threadIdx.x % 32 ^ gap));
      if (s >= count || team > 0) continue;
      if (is_inside && !is_long) put(s, sum);
      if (is_long && threadIdx.x % lanes == 0)
        scratch.long_segments[atomicAdd(&scratch.long_count, 1)] = s;
    }
    __syncthreads();
    for (int i = 0; i < scratch.long_count; ++i) {
      const int s = scratch.long_segments[i];
      const Segment all = find(s);
      const Sum sum = Block{reinterpret_cast<u8*>(scratch.shown)}.merge(
          is_inside ? add_up(all.begin + Block::part(), all.end, Block::count) : Sum());
      if (is_inside && Block::part() == 0) put(s, sum);
    }
  }

  // A thread issues all its loads before it waits for any. Those past the last entry repeat it,
  // which takes fewer instructions than leaving them out.
  template <class Term, class MakeTerm>
  SINTER_FN void load(const PathTile<Index>& tile, const T* values, const Index* columns,
                      MakeTerm term_of, Staged<Term>& staged) const {
    const Index last = maximum<Index>(tile.first_entry + tile.entries - 1, 0);
    // The first few threads take the tile's last places, so that each warp reads whole cache lines.
    const int lag = int(tile.first_entry & 31);
    const auto place = [&](int i) {
      const int own = int(threadIdx.x) - lag + i * threads;
      return i == 0 && own < 0 ? own + threads * items : own;
    };
    Entry held[items];
    SINTER_UNROLL for (int i = 0; i < items; ++i) {
      const Index entry = last - maximum<Index>(last - tile.first_entry - place(i), 0);
      held[i] = {load_once(values + entry), load_once(columns + entry)};
    }
    const Index* const starts = path.row_starts + tile.first_row;
    SINTER_NO_UNROLL for (int s = threadIdx.x + 1; s <= tile.rows; s += 2 * threads) {
      const Index start = load_once(starts + s);
      const Index next = load_once(starts + minimum(s + threads, tile.rows));
      staged.bounds[s] = u16(start - tile.first_entry);
      if (s + threads <= tile.rows) staged.bounds[s + threads] = u16(next - tile.first_entry);
    }
    Term terms[items];
    SINTER_UNROLL for (int i = 0; i < items; ++i) terms[i] = term_of(held[i]);
    SINTER_UNROLL for (int i = 0; i < items; ++i) staged.terms[place(i)] = terms[i];
    if (threadIdx.x == 0) {
      staged.bounds[0] = 0;
      staged.bounds[tile.rows + 1] = u16(tile.entries);
    }
  }

  // `pitch` is the distance between the rows of `x`.
  template <class Term>
  SINTER_FN void multiply_tile(const T* values, const Index* columns, const T* x, i64 pitch,
                               Staged<Term>& staged) const {
    const PathTile<Index> tile = path.tile(block());
    const T* const own_x = x + chunk() * width;
    const auto term_of = [&](Entry entry) {
      if constexpr (is_vector) {
        Sum product = {};
        product.add_product(entry.value, load_vector<1>(own_x + entry.column * pitch));
        return product;
      } else {
        return entry;
      }
    };
    load(tile, values, columns, term_of, staged);

    const auto find = [&](int s) { return Segment{staged.bounds[s], staged.bounds[s + 1]}; };
    const auto add_up = [&](int begin, int end, int gap) {
      Sum sum = {};
      if constexpr (is_vector) {
        SINTER_NO_UNROLL for (int e = begin; e < end; e += batch * gap) {
          SINTER_UNROLL for (int b = 0; b < batch; ++b) {
            if (e + b * gap < end) sum.merge(staged.terms[e + b * gap]);
          }
        }
      } else {
        SINTER_NO_UNROLL for (int e = begin; e < end; e += batch * gap) {
          Vector<T, width> held[batch];
          SINTER_UNROLL for (int b = 0; b < batch; ++b) {
            if (e + b * gap < end)
              held[b] = load_vector<width>(own_x + staged.terms[e + b * gap].column * pitch);
          }
          SINTER_UNROLL for (int b = 0; b < batch; ++b) {
            if (e + b * gap < end) sum.add_product(staged.terms[e + b * gap].value, held[b]);
          }
        }
      }
      return sum;
    };
    const auto put = [&](int s, const Sum& sum) {
      if (s == tile.rows) {
        tail(block()) = sum;
      } else if (s == 0 && block() > 0) {
        head(block()) = sum;
      } else {
        sum.store(row_of_y(tile.first_row + s));
      }
    };
    sum_segments(tile.rows + 1, find, add_up, put);
  }

  // A team takes the row that a tile's head finishes, from the second tile on.
  SINTER_FN void join_tiles(i64 tiles) const {
    const i64 first = 1 + i64(block()) * Block::count;
    const auto find = [&](int s) {
      const PathTile<Index> tile = path.tile(first + s);
      return tile.rows > 0 ? Segment{int(path.first_tile_of(tile.first_row)), int(first + s)}
                           : Segment();
    };
    const auto add_up = [&](int begin, int end, int gap) {
      Sum sum = {};
      SINTER_UNROLL_IF_SMALL(Sum) for (int t = begin; t < end; t += gap) sum.merge(tail(t));
      return sum;
    };
    const auto put = [&](int s, Sum sum) {
      const PathTile<Index> tile = path.tile(first + s);
      if (tile.rows == 0) return;
      sum.merge(head(first + s));
      sum.store(row_of_y(tile.first_row));
    };
    sum_segments(tiles - first < Block::count ? int(tiles - first) : Block::count, find, add_up,
                 put);
  }
};

}  // namespace sinter::scalar::sparse
