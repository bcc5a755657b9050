// A Kronecker product times vectors, without forming it.

namespace sinter::scalar {

// Slabs of vectors in shared memory, which are multiplied there by one factor after another. The
// array is (vectors, outer, length, inner), and a slab is (length, width) of it.
template <class T, int threads, int slabs, i64 outer, int length, i64 inner, int width>
struct KronSlabs {
  static constexpr int elements = length * width;
  static constexpr i64 across = inner / width;

  T* tile;
  i64 first;  // Slab.
  int count;

  // The gaps spread a line of any stride over the banks.
  SINTER_FN T& at(u32 e) const { return tile[e + e / (128 / sizeof(T))]; }

  template <int most, class Visit>
  static SINTER_FN void for_each(u32 end, Visit visit) {
    SINTER_UNROLL for (int i = 0; i < (most + threads - 1) / threads; ++i) {
      const u32 e = threadIdx.x + i * threads;
      if (e < end) visit(i, e);
    }
  }

  // Only slabs of the whole width come several to a block.
  SINTER_FN i64 position(u32 e) const {
    if (across == 1) return first * elements + e;
    return first / across * length * inner + first % across * width + e / width * inner + e % width;
  }

  SINTER_FN void load(const T* from) const {
    T held[(slabs * elements + threads - 1) / threads];
    for_each<slabs * elements>(count * elements,
                               [&](int i, u32 e) { held[i] = from[position(e)]; });
    for_each<slabs * elements>(count * elements, [&](int i, u32 e) { at(e) = held[i]; });
  }

  template <int n, int room>
  SINTER_FN void load_factor(T* to, const T* from, i64 stride, i64 row_stride,
                             i64 column_stride) const {
    for_each<slabs * n * n>(count * n * n, [&](int, u32 e) {
      const u32 slab = e / (n * n), place = e % (n * n);
      to[slab * room + place] = from[(first + slab) / (outer * across) * stride +
                                     place / n * row_stride + place % n * column_stride];
    });
  }

  // A thread takes whole lines of `n` elements, `gap` apart, so it can write where it has read.
  template <int n, int room, int gap>
  SINTER_FN void apply(const T* factors) const {
    __syncthreads();
    SINTER_NO_UNROLL for (u32 line = threadIdx.x; line < count * (elements / n); line += threads) {
      const u32 start = line / gap * gap * n + line % gap;
      // Were this seen to be constant, a whole factor would sit in registers and crowd out blocks.
      const T* const factor = factors + start / elements * room;
      T x[n], y[n];
      SINTER_UNROLL for (int j = 0; j < n; ++j) x[j] = at(start + j * gap);
      SINTER_UNROLL for (int i = 0; i < n; ++i) {
        y[i] = T();
        SINTER_UNROLL for (int j = 0; j < n; ++j) y[i] =
            multiply_add(factor[i * n + j], x[j], y[i]);
      }
      SINTER_UNROLL for (int i = 0; i < n; ++i) at(start + i * gap) = y[i];
    }
  }

  SINTER_FN void store(T* to) const {
    __syncthreads();
    for_each<slabs * elements>(count * elements, [&](int, u32 e) { to[position(e)] = at(e); });
  }
};

}  // namespace sinter::scalar
