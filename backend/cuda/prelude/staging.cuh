// Copies that all a block's `threads` make together, to and from shared memory.

namespace sinter::scalar {

// Copies `count` elements, at most `capacity`, between aligned addresses.
template <int threads, int capacity, class T>
SINTER_FN void copy_run(T* to, const T* from, int count) {
  constexpr int lanes = 16 / sizeof(T);
  constexpr int turns = (capacity + threads * lanes - 1) / (threads * lanes);
  const int vectors = count / lanes;
  Bits<16> held[turns];
  SINTER_UNROLL for (int t = 0; t < turns; ++t) {
    const int at = t * threads + threadIdx.x;
    if (at < vectors) held[t] = reinterpret_cast<const Bits<16>*>(from)[at];
  }
  SINTER_UNROLL for (int t = 0; t < turns; ++t) {
    const int at = t * threads + threadIdx.x;
    if (at < vectors) reinterpret_cast<Bits<16>*>(to)[at] = held[t];
  }
  if (const int at = vectors * lanes + threadIdx.x; at < count) to[at] = from[at];
}

// Copies up to `lines` lines of up to `length` elements, in vectors of `lanes`. The lines are
// `stride` apart in the array, which has only `lines_left` by `length_left` more.
template <int threads, int lines, int length, int pitch, int lanes, class T, class Index>
SINTER_FN void copy_tile(T* to, const T* from, Index stride, Index lines_left, Index length_left) {
  constexpr int per_line = length / lanes;
  constexpr int turns = lines * per_line / threads;
  static_assert(turns * threads == lines * per_line);
  Vector<T, lanes> held[turns];
  SINTER_UNROLL for (int t = 0; t < turns; ++t) {
    const int line = (t * threads + threadIdx.x) / per_line;
    const int at = (t * threads + threadIdx.x) % per_line * lanes;
    held[t] = {};
    if ((line < lines_left) & (at < length_left)) {
      held[t] = load_vector<lanes>(from + (line * stride + at));
    }
  }
  SINTER_UNROLL for (int t = 0; t < turns; ++t) {
    const int line = (t * threads + threadIdx.x) / per_line;
    const int at = (t * threads + threadIdx.x) % per_line * lanes;
    SINTER_UNROLL for (int l = 0; l < lanes; ++l) to[line * pitch + at + l] = held[t][l];
  }
}

}  // namespace sinter::scalar
