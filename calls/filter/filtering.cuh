// A long filter along a vector.

namespace sinter::scalar {

SINTER_FN u32 multiply_add(u32 a, u32 b, u32 c) { return a * b + c; }
SINTER_FN u64 multiply_add(u64 a, u64 b, u64 c) { return a * b + c; }

// A block takes a tile of results for one share of the taps. It goes through those a chunk at a
// time, which it keeps in shared memory with the stretch of `x` that they meet.
template <class T, int threads, int lanes, int chunk>
struct FilterTiles {
  static constexpr int tile = threads * lanes;

  const T *x, *taps;
  T* y;
  i64 length, tap_count, tap_stride, count, lead, share;

  static SINTER_FN int clamped(i64 value, int high) {
    return int(minimum<i64>(maximum<i64>(value, 0), high));
  }

  // Adds the products with `used` taps to a thread's sums. Of its `window` on the stretch, only the
  // elements from `low` up to `high` are in `x`.
  static SINTER_FN void add_products(T (&sums)[lanes], const T* window, const T* some_taps,
                                     int used, int low, int high) {
    SINTER_NO_UNROLL for (int k = 0; k < used; k += lanes) {
      if (k + lanes <= used && k >= low && k + 2 * lanes - 1 <= high) {
        // Each element that is loaded here serves about half as many products as there are lanes.
        T held[2 * lanes - 1];
        SINTER_UNROLL for (int i = 0; i < 2 * lanes - 1; ++i) held[i] = window[k + i];
        SINTER_UNROLL for (int j = 0; j < lanes; ++j) {
          const T tap = some_taps[k + j];
          SINTER_UNROLL for (int l = 0; l < lanes; ++l) sums[l] =
              multiply_add(held[j + l], tap, sums[l]);
        }
      } else if (k < high && k + 2 * lanes - 1 > low) {
        SINTER_NO_UNROLL for (int j = k; j < k + lanes && j < used; ++j) {
          const T tap = some_taps[j];
          SINTER_UNROLL for (int l = 0; l < lanes; ++l) {
            if (j + l >= low && j + l < high) sums[l] = multiply_add(window[j + l], tap, sums[l]);
          }
        }
      }
    }
  }

  SINTER_FN void run(T* stretch, T* some_taps) const {
    const i64 tiles = (count + tile - 1) / tile;
    const i64 row = blockIdx.x / tiles, first = blockIdx.x % tiles * tile;
    const int own = threadIdx.x * lanes;
    // Taps that meet no element of `x` in this tile are passed over.
    const i64 begin = maximum<i64>(row * share, lead - first - (tile - 1));
    const i64 end = minimum<i64>(minimum<i64>((row + 1) * share, tap_count), length + lead - first);
    T totals[lanes] = {};
    for (i64 k = begin; k < end; k += chunk) {
      const int used = clamped(end - k, chunk);
      const i64 origin = first + k - lead;
      const int low = clamped(-origin, tile + used), high = clamped(length - origin, tile + used);
      for (int i = threadIdx.x; i < used; i += threads) some_taps[i] = taps[(k + i) * tap_stride];
      // All the loads start before any is waited for.
      constexpr int loads = (tile + chunk + threads - 1) / threads;
      T loaded[loads];
      SINTER_UNROLL for (int n = 0; n < loads; ++n) {
        const int i = threadIdx.x + n * threads;
        loaded[n] = i >= low && i < high ? x[origin + i] : T();
      }
      SINTER_UNROLL for (int n = 0; n < loads; ++n) {
        const int i = threadIdx.x + n * threads;
        if (i < tile + chunk) stretch[i] = loaded[n];
      }
      __syncthreads();
      // Each chunk is summed apart, which keeps the rounding errors small.
      T sums[lanes] = {};
      if (first + own < count)
        add_products(sums, stretch + own, some_taps, used, low - own, high - own);
      SINTER_UNROLL for (int l = 0; l < lanes; ++l) totals[l] = add(totals[l], sums[l]);
      __syncthreads();
    }
    // Through shared memory, neighbouring threads store neighbouring results.
    SINTER_UNROLL for (int l = 0; l < lanes; ++l) stretch[own + l] = totals[l];
    __syncthreads();
    for (int i = threadIdx.x; i < clamped(count - first, tile); i += threads)
      y[row * count + first + i] = stretch[i];
  }
};

}  // namespace sinter::scalar
