// Attention for a few queries. A block takes some that share a key head, and a share of the keys.

namespace sinter::scalar {

template <class T>
struct Heads {
  const T* first;
  i64 batch, head, position, column;  // Strides.
};

// A softmax so far: its weights are relative to the `top` score, and add up to `total`.
template <class W>
struct Weighted {
  W top, total, sum;

  static SINTER_FN W base(W top) { return top == lowest<W>() ? W(0) : top; }

  // Of `count` parts that lie `pitch` apart, each a row of sums that ends in its top and total.
  static SINTER_FN Weighted merge(const W* part, int count, int pitch, int column, int columns) {
    Weighted all = {lowest<W>(), 0, 0};
    SINTER_PRAGMA(unroll 8) for (int i = 0; i < count; ++i) {
      all.top = ::fmax(all.top, part[i * pitch + columns]);
    }
    SINTER_PRAGMA(unroll 8) for (int i = 0; i < count; ++i, part += pitch) {
      const W factor = exp(part[columns] - base(all.top));
      all.total = multiply_add(part[columns + 1], factor, all.total);
      all.sum = multiply_add(part[column], factor, all.sum);
    }
    return all;
  }

  SINTER_FN void store(W* part, int column, int columns) const {
    part[column] = sum;
    if (column == 0) part[columns] = top, part[columns + 1] = total;
  }
};

// A `team` of threads takes one key at a time, with `chunks` of `lanes` columns for each thread.
// Each team has `items` keys in flight, and a softmax of its own for each of the block's `rows`.
template <class T, class W, class Mask, int threads, int team, int lanes, int chunks, int items,
          int rows>
struct SplitKeys {
  static constexpr int teams = threads / team, batch_of_keys = teams * items, warps = threads / 32;
  static constexpr int columns = team * chunks * lanes, pitch = rows * (columns + 2);
  using Sums = Weighted<W>;

  Heads<T> q, k, v;
  Heads<Mask> mask;
  T* result;
  i32 width, value_width, heads_a_key, queries;
  W scale;
  bool is_causal, has_mask, is_by_hand;
  i32 batch, key_head, first_row, split;  // This block's.

  SINTER_FN i32 column(int chunk) const { return (chunk * team + threadIdx.x % team) * lanes; }
  // Rows past the last repeat it.
  SINTER_FN i32 row(int r) const { return minimum(first_row + r, heads_a_key * queries - 1); }
  SINTER_FN i32 head(int r) const { return key_head * heads_a_key + row(r) / queries; }
  SINTER_FN i32 query(int r) const { return row(r) % queries; }

  template <class Any>
  SINTER_FN const Any* line(Heads<Any> all, i32 head, i64 position) const {
    return all.first + batch * all.batch + head * all.head + position * all.position;
  }

  SINTER_FN Vector<T, lanes> load(Heads<T> all, i32 head, i64 position, i32 at, bool exists) const {
    if (!exists) return {};
    return load_vector<lanes>(line(all, head, position) + (lanes > 1 ? at : at * all.column));
  }

  // Of one batch, if its keys lie end to end.
  SINTER_FN void prefetch_keys(i64 number, i64 keys) const {
    if (threadIdx.x >= 2 || first_row > 0) return;
    const Heads<T> all = threadIdx.x == 0 ? k : v;
    const i64 first = number * batch_of_keys, each = threadIdx.x == 0 ? width : value_width;
    if (all.column != 1 || all.position != each) return;
    prefetch_bytes(line(all, key_head, first),
                   minimum(keys - first, i64(batch_of_keys)) * each * i64(sizeof(T)));
  }

  // A result of half precision does not show the last bits of its weights.
  static SINTER_FN W weight_of(W gap) {
#ifdef __CUDA_ARCH__
    if constexpr (is_half<T>) {
      asm("ex2.approx.ftz.f32 %0, %1;" : "=f"(gap) : "f"(gap * 1.44269504F));
      return gap;
    }
#endif
    return exp(gap);
  }

  SINTER_FN W masked(W score, int r, i64 key, i64 keys) const {
    if (key >= (is_causal ? keys - (queries - 1 - query(r)) : keys)) return lowest<W>();
    if (!has_mask) return score;
    const Mask entry = line(mask, head(r), query(r))[key * mask.column];
    if constexpr (is_bool<Mask>) {
      return entry ? score : lowest<W>();
    } else {
      return score + cast<W>(entry);
    }
  }

  struct Running {
    W top, total, sum[chunks * lanes];

    SINTER_FN void raise_to(W higher) {
      const W factor = weight_of(top - Sums::base(higher));
      top = higher;
      total *= factor;
      SINTER_UNROLL for (int i = 0; i < chunks * lanes; ++i) sum[i] *= factor;
    }
  };

  SINTER_FN void take_batch(Running (&running)[rows], const W (&asked)[rows][chunks * lanes],
                            i64 first, i64 keys) const {
    Vector<T, lanes> some_keys[items][chunks], values[items][chunks];
    SINTER_UNROLL for (int i = 0; i < items; ++i) {
      const i64 key = first + i * teams;
      SINTER_UNROLL for (int c = 0; c < chunks; ++c) {
        some_keys[i][c] = load(k, key_head, key, column(c), key < keys && column(c) < width);
        values[i][c] = load(v, key_head, key, column(c), key < keys && column(c) < value_width);
      }
    }
    SINTER_UNROLL for (int r = 0; r < rows; ++r) {
      W scores[items], top = running[r].top;
      SINTER_UNROLL for (int i = 0; i < items; ++i) {
        W dot = 0;
        SINTER_UNROLL for (int at = 0; at < chunks * lanes; ++at) {
          dot = multiply_add(asked[r][at], cast<W>(some_keys[i][at / lanes][at % lanes]), dot);
        }
        dot = Team<1, team>::all(dot, [](W a, W b) { return a + b; });
        scores[i] = masked(dot * scale, r, first + i * teams, keys);
        top = ::fmax(top, scores[i]);
      }
      running[r].raise_to(top);
      SINTER_UNROLL for (int i = 0; i < items; ++i) {
        const W weight = weight_of(scores[i] - Sums::base(top));
        running[r].total += weight;
        SINTER_UNROLL for (int at = 0; at < chunks * lanes; ++at) {
          W& sum = running[r].sum[at];
          sum = multiply_add(weight, cast<W>(values[i][at / lanes][at % lanes]), sum);
        }
      }
    }
  }

  // Merges the teams of this warp, and leaves the outcome in `part`.
  SINTER_FN void show(Running own, W* part) const {
    using Warp = Team<team, 32 / team>;
    const auto plus = [](W a, W b) { return a + b; };
    own.raise_to(Warp::all(own.top, [](W a, W b) { return ::fmax(a, b); }));
    const W total = Warp::all(own.total, plus);
    SINTER_UNROLL for (int at = 0; at < chunks * lanes; ++at) {
      const Sums sums = {own.top, total, Warp::all(own.sum[at], plus)};
      if (threadIdx.x % 32 < team) sums.store(part, column(at / lanes) + at % lanes, columns);
    }
  }

  // Merges `count` parts into the result, or else into another `part`.
  SINTER_FN void merge(const W* parts, int count, i32 heads, W* part = nullptr) const {
    for (int at = threadIdx.x; at < rows * columns; at += threads) {
      const int r = at / columns, c = at % columns, start = r * (columns + 2);
      const Sums sums = Sums::merge(parts + start, count, pitch, c, columns);
      if (part) {
        sums.store(part + start, c, columns);
      } else if (first_row + r == row(r) && c < value_width) {
        result[((i64(batch) * queries + query(r)) * heads + head(r)) * value_width + c] =
            cast<T>(sums.total == 0 && !is_by_hand ? W(0) : sums.sum / sums.total);
      }
    }
  }

  // The splits take batches of keys in turn. Those that get any leave their parts in `left`, unless
  // there is only one.
  SINTER_FN void run(i64 keys, i32 heads, i32 splits, W* shown, W* left, u32* counter) const {
    const i64 batches = maximum((keys + batch_of_keys - 1) / batch_of_keys, i64(1));
    const int busy = int(minimum(batches, i64(splits)));
    if (split >= busy) return;
    W asked[rows][chunks * lanes];
    Running running[rows];
    SINTER_UNROLL for (int r = 0; r < rows; ++r) {
      running[r] = {lowest<W>(), 0, {}};
      SINTER_UNROLL for (int c = 0; c < chunks; ++c) {
        const Vector<T, lanes> some = load(q, head(r), query(r), column(c), column(c) < width);
        SINTER_UNROLL for (int l = 0; l < lanes; ++l) asked[r][c * lanes + l] = cast<W>(some[l]);
      }
    }
    SINTER_NO_UNROLL for (i64 next = split; next < batches; next += splits) {
      prefetch_keys(next + splits, keys);
      take_batch(running, asked, next * batch_of_keys + threadIdx.x / team, keys);
    }
    SINTER_UNROLL for (int r = 0; r < rows; ++r) {
      show(running[r], shown + threadIdx.x / 32 * pitch + r * (columns + 2));
    }
    __syncthreads();
    merge(shown, warps, heads, busy > 1 ? left + split * pitch : nullptr);
    if (busy > 1 && finishes_last(counter, busy)) merge(left, busy, heads);
  }
};

}  // namespace sinter::scalar
