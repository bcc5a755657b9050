// Running reductions across a block. Only NVRTC compiles this.

namespace sinter::scalar {

template <class State, class T>
SINTER_FN T combined(T a, T b) {
  State state = {a};
  state.take(b);
  return state.value;
}

// Scans one chunk from each of `count` threads that are `stride` apart, starting from `carry`,
// which it moves past them. Lanes follow one another if `rows` is 1, and else are separate rows.
template <int stride, int count, int rows, class State, class Carry, class T, int lanes>
SINTER_FN void scan_in_block(Chunk<T, lanes>& chunk, Carry* carry, Cell* scratch) {
  constexpr int span = stride * count;
  constexpr int in_warp = span < 32 ? span : 32;
  const int thread = threadIdx.x;
  const int lane = thread % 32;
  if constexpr (rows == 1) {
    SINTER_UNROLL for (int l = 1; l < lanes; ++l) chunk[l] =
        combined<State>(chunk[l - 1], chunk[l]);
  }

  T before[rows], total[rows];
  SINTER_UNROLL for (int r = 0; r < rows; ++r) {
    before[r] = State::none().value;
    total[r] = chunk[rows == 1 ? lanes - 1 : r];
    if constexpr (stride < in_warp) {
      SINTER_UNROLL for (int step = stride; step < in_warp; step *= 2) {
        const T earlier = from_lane(total[r], lane - step);
        if (lane % in_warp >= step) total[r] = combined<State>(earlier, total[r]);
      }
      const T earlier = from_lane(total[r], lane - stride);
      if (lane % in_warp >= stride) before[r] = earlier;
      total[r] = from_lane(total[r], lane | (in_warp - stride));
    }
  }

  if constexpr (count > 1 && span > 32) {
    constexpr int team = stride > 32 ? stride : 32;  // Threads that have scanned so far.
    constexpr int teams = span / team;
    T* shared =
        reinterpret_cast<T*>(scratch) + (thread / span * teams * stride + thread % stride) * rows;
    const int own_team = thread % span / team;
    __syncthreads();
    if (thread % team < stride) {
      SINTER_UNROLL for (int r = 0; r < rows; ++r) shared[own_team * stride * rows + r] = total[r];
    }
    __syncthreads();
    SINTER_UNROLL for (int r = 0; r < rows; ++r) total[r] = State::none().value;
    _Pragma("unroll 4") for (int t = 0; t < teams; ++t) {
      SINTER_UNROLL for (int r = 0; r < rows; ++r) {
        if (t == own_team) before[r] = combined<State>(total[r], before[r]);
        total[r] = combined<State>(total[r], shared[t * stride * rows + r]);
      }
    }
  }

  SINTER_UNROLL for (int r = 0; r < rows; ++r) {
    before[r] = combined<State>(cast<T>(carry[r].value), before[r]);
    carry[r].take(cast<decltype(carry[r].value)>(total[r]));
  }
  SINTER_UNROLL for (int l = 0; l < lanes; ++l) chunk[l] =
      combined<State>(before[l % rows], chunk[l]);
}

}  // namespace sinter::scalar
