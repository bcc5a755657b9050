// A stable merge sort. One kernel sorts tiles in shared memory, and another merges pairs of sorted
// runs until a run is a whole line.

namespace sinter::scalar {

// Where a pass reads or writes. Whatever it has no use for is null.
template <class T>
struct Sequence {
  T* keys;
  i64* positions;
};

template <class T, bool descending, bool with_positions, int threads, int items>
struct Sorter {
  static constexpr int tile = threads * items;

  T* shared_keys;  // One longer than a tile, since a merge reads past the end of its run.
  u16* shared_places;
  T keys[items];
  int places[items];  // Where each of this thread's keys came from.

  static SINTER_FN bool before(T a, T b) { return goes_before<descending>(a, b); }

  // Only neighbours are exchanged, so equal keys keep their order.
  SINTER_FN void sort_own() {
    SINTER_UNROLL for (int round = 0; round < items; ++round) {
      SINTER_UNROLL for (int i = round % 2; i + 1 < items; i += 2) {
        const bool crossed = before(keys[i + 1], keys[i]);
        exchange(crossed, keys[i], keys[i + 1]);
        if constexpr (with_positions) exchange(crossed, places[i], places[i + 1]);
      }
    }
  }

  template <class Item>
  static SINTER_FN void exchange(bool crossed, Item& a, Item& b) {
    const Item first = crossed ? b : a;
    b = crossed ? a : b;
    a = first;
  }

  SINTER_FN void publish() {
    __syncthreads();
    SINTER_UNROLL for (int i = 0; i < items; ++i) {
      shared_keys[threadIdx.x * items + i] = keys[i];
      if constexpr (with_positions) shared_places[threadIdx.x * items + i] = u16(places[i]);
    }
    __syncthreads();
  }

  // Takes the keys from the `rank`th on of the merge of two neighbouring runs in shared memory.
  SINTER_FN void merge(int start, int middle, int end, int rank) {
    int low = maximum(start, start + rank - (end - middle));
    for (int high = minimum(start + rank, middle); low < high;) {
      const int probe = (low + high) >> 1;
      const bool too_far =
          before(shared_keys[start + middle + rank - 1 - probe], shared_keys[probe]);
      low = too_far ? low : probe + 1;
      high = too_far ? probe : high;
    }
    int left = low;
    int right = start + middle + rank - low;
    T left_key = shared_keys[left];
    T right_key = shared_keys[right];
    SINTER_UNROLL for (int i = 0; i < items; ++i) {
      const bool from_right = (left >= middle) | ((right < end) & before(right_key, left_key));
      keys[i] = from_right ? right_key : left_key;
      places[i] = from_right ? right++ : left++;
      const T next = shared_keys[places[i] + 1];
      left_key = from_right ? left_key : next;
      right_key = from_right ? next : right_key;
    }
  }

  // Each `team` of threads sorts one run of `length`. The runs lie end to end, `count` in all.
  SINTER_FN void sort_tile(const T* from, Sequence<T> to, int count, Divisor<i32> length, int team,
                           i64 first_position) {
    const int gap = team * items - length.extent;
    SINTER_UNROLL for (int i = 0; i < items; ++i) {
      const int at = i * threads + threadIdx.x;
      if (at < count) shared_keys[at + length.into(at) * gap] = from[at];
    }
    __syncthreads();
    const int first = (threadIdx.x & (team - 1)) * items;
    SINTER_UNROLL for (int i = 0; i < items; ++i) {
      places[i] = first + i;
      const T key = shared_keys[threadIdx.x * items + i];
      keys[i] = places[i] < length.extent ? key : last_of_all<descending, T>();
    }
    sort_own();
    publish();
    SINTER_NO_UNROLL for (int width = 1; width < team; width *= 2) {
      const int start = (threadIdx.x & -(2 * width)) * items;
      merge(start, start + width * items, start + 2 * width * items, threadIdx.x * items - start);
      if constexpr (with_positions) {
        SINTER_UNROLL for (int i = 0; i < items; ++i) places[i] = shared_places[places[i]];
      }
      publish();
    }
    SINTER_UNROLL for (int i = 0; i < items; ++i) {
      const int at = i * threads + threadIdx.x;
      if (at >= count) break;
      const int padded = at + length.into(at) * gap;
      if (!with_positions || to.keys) to.keys[at] = shared_keys[padded];
      if constexpr (with_positions) to.positions[at] = first_position + shared_places[padded];
    }
  }

  // How many of the first `rank` keys of a merge come from its left run. A warp probes 32 places
  // at once, since each round waits for memory.
  static SINTER_FN i64 share_of_left(const T* left, i64 lefts, i64 rights, i64 rank) {
    i64 low = maximum<i64>(rank - rights, 0);
    for (i64 high = minimum(rank, lefts); low < high;) {
      const i64 step = (high - low + 31) / 32;
      const i64 probe = low + threadIdx.x % 32 * step;
      const bool taken = probe < high && !before(left[lefts + rank - 1 - probe], left[probe]);
      const int passed = __popc(__ballot_sync(~0U, taken));
      high = minimum(high, low + passed * step);
      low = passed > 0 ? low + (passed - 1) * step + 1 : low;
    }
    return low;
  }

  // Writes the tile that starts at `rank` in the merge of two runs, which lie end to end.
  SINTER_FN void merge_tile(Sequence<const T> from, Sequence<T> to, i64 lefts, i64 rights, i64 rank,
                            i64* shares) {
    const int count = int(minimum<i64>(lefts + rights - rank, tile));
    if (const int warp = threadIdx.x / 32; warp < 2) {
      const i64 share = share_of_left(from.keys, lefts, rights, rank + warp * count);
      if (threadIdx.x % 32 == 0) shares[warp] = share;
    }
    __syncthreads();
    const i64 first_left = shares[0];
    const int middle = int(shares[1] - first_left);
    const i64 before_right = lefts + rank - first_left - middle;
    const auto source = [&](int place) {
      return (place < middle ? first_left : before_right) + place;
    };
    SINTER_UNROLL for (int i = 0; i < items; ++i) {
      const int at = i * threads + threadIdx.x;
      keys[i] = at < count ? from.keys[source(at)] : last_of_all<descending, T>();
    }
    SINTER_UNROLL for (int i = 0; i < items; ++i) shared_keys[i * threads + threadIdx.x] = keys[i];
    __syncthreads();
    merge(0, middle, tile, threadIdx.x * items);
    publish();
    i64 positions[items];
    SINTER_UNROLL for (int i = 0; i < items; ++i) {
      const int at = i * threads + threadIdx.x;
      if (with_positions && at < count) positions[i] = from.positions[source(shared_places[at])];
    }
    SINTER_UNROLL for (int i = 0; i < items; ++i) {
      const int at = i * threads + threadIdx.x;
      if (at < count && (!with_positions || to.keys)) to.keys[rank + at] = shared_keys[at];
      if (at < count && with_positions) to.positions[rank + at] = positions[i];
    }
  }

  template <class Key>
  static SINTER_FN Sequence<Key> advanced(Sequence<Key> all, i64 by) {
    return {all.keys ? all.keys + by : nullptr, with_positions ? all.positions + by : nullptr};
  }

  // A block takes as many whole lines as fit a tile, or else one tile of one line.
  SINTER_FN void sort_tiles(const T* from, Sequence<T> to, i64 lines, i64 length, int team,
                            Divisor<i32> tiles, Divisor<i32> run, Divisor<i32> last_run) {
    i32 group = blockIdx.x;
    const i64 start = i64(take_digit(group, tiles)) * tile;
    const i64 line = i64(group) * (threads / team);
    if (start + tile >= length) run = last_run;
    const int count = int(minimum<i64>(lines - line, threads / team)) * run.extent;
    const i64 first = line * length + start;
    sort_tile(from + first, advanced(to, first), count, run, team, start);
  }

  // Merges runs of `run_tiles` tiles, which is a power of two.
  SINTER_FN void merge_runs(Sequence<const T> from, Sequence<T> to, i64 length, Divisor<i32> tiles,
                            int run_tiles, i64* shares) {
    i32 line = blockIdx.x;
    const int own = take_digit(line, tiles);
    const i64 start = i64(own & -(2 * run_tiles)) * tile;
    const i64 lefts = minimum(length - start, i64(run_tiles) * tile);
    const i64 rights = minimum(length - start - lefts, lefts);
    const i64 first = line * length + start;
    merge_tile(advanced(from, first), advanced(to, first), lefts, rights, i64(own) * tile - start,
               shares);
  }
};

}  // namespace sinter::scalar
