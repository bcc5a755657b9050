// What generated kernels need beyond scalar arithmetic. Only NVRTC compiles this.

namespace sinter::scalar {

#define SINTER_UNROLL _Pragma("unroll")
#define SINTER_NO_UNROLL _Pragma("unroll 1")  // For loops whose size would cost compile time.

// Neighbouring elements that one thread handles together.
template <class T, int lanes>
struct Chunk {
  T lane[lanes];
  SINTER_FN T& operator[](int l) { return lane[l]; }
};

template <int bytes>
struct alignas(bytes) Bits {
  u32 word[bytes / 4];
};
template <>
struct Bits<2> {
  u16 word;
};

template <int lanes, class T>
SINTER_FN Chunk<T, lanes> load_vector(const T* from) {
  return bit_cast<Chunk<T, lanes>>(*reinterpret_cast<const Bits<lanes * sizeof(T)>*>(from));
}

template <int lanes, class T>
SINTER_FN void store_vector(T* to, Chunk<T, lanes> chunk) {
  *reinterpret_cast<Bits<lanes * sizeof(T)>*>(to) = bit_cast<Bits<lanes * sizeof(T)>>(chunk);
}

template <int lanes, class T, class Index>
SINTER_FN Chunk<T, lanes> load_strided(const T* from, Index stride, int valid = lanes) {
  Chunk<T, lanes> chunk = {};
  SINTER_UNROLL for (int l = 0; l < lanes; ++l) {
    if (l < valid) chunk[l] = from[l * stride];
  }
  return chunk;
}

template <int lanes, class T, class Index>
SINTER_FN void store_strided(T* to, Chunk<T, lanes> chunk, Index stride, int valid = lanes) {
  SINTER_UNROLL for (int l = 0; l < lanes; ++l) {
    if (l < valid) to[l * stride] = chunk[l];
  }
}

// An extent to divide by. The host works out the multiplication that replaces a 32-bit division.
template <class Index>
struct Divisor;
template <>
struct Divisor<i32> {
  i32 extent;
  u32 multiplier, shift;
  SINTER_FN i32 into(i32 n) const { return i32((__umulhi(n, multiplier) + n) >> shift); }
};
template <>
struct Divisor<i64> {
  i64 extent;
  SINTER_FN i64 into(i64 n) const { return n / extent; }
};

// Returns `position` modulo the extent, and leaves the quotient in it.
template <class Index>
SINTER_FN Index peel(Index& position, Divisor<Index> by) {
  const Index whole = position;
  position = by.into(whole);
  return whole - position * by.extent;
}

// Room for the state of any reduction.
struct alignas(16) Cell {
  u32 word[8];
};

// A state as the 32-bit words in which it travels.
template <class State>
struct Words {
  static constexpr int count = (sizeof(State) + 3) / 4;
  u32 word[count];

  static SINTER_FN Words of(State state) {
    Words words = {};
    memcpy(words.word, &state, sizeof state);
    return words;
  }
  SINTER_FN State state() const {
    State state;
    memcpy(&state, word, sizeof state);
    return state;
  }
};

template <class State>
SINTER_FN State from_lane(State state, int lane) {
  auto words = Words<State>::of(state);
  SINTER_UNROLL for (int w = 0; w < words.count; ++w) {
    words.word[w] = __shfl_sync(0xffffffffU, words.word[w], lane);
  }
  return words.state();
}

// Merges among the lanes of a warp that are `stride` apart within groups of `span`. A merge need
// not be symmetric, so all take the first lane's answer.
template <int stride, int span, class State>
SINTER_FN State merge_in_warp(State state) {
  if constexpr (stride < span) {
    const int lane = threadIdx.x % 32;
    SINTER_UNROLL for (int step = stride; step < span; step *= 2) {
      state.merge(from_lane(state, lane ^ step));
    }
    state = from_lane(state, lane & ~(span - stride));
  }
  return state;
}

// Merges the states of `count` threads that are `stride` apart, and gives each the result.
template <int stride, int count, class State>
SINTER_FN State merge_in_block(State state, Cell* scratch) {
  constexpr int span = stride * count;
  state = merge_in_warp<stride, (span < 32 ? span : 32)>(state);
  if constexpr (count > 1 && span > 32) {
    constexpr int team = stride > 32 ? stride : 32;  // Threads that have merged so far.
    constexpr int teams = span / team;
    const int thread = threadIdx.x;
    State* shared = reinterpret_cast<State*>(scratch);
    __syncthreads();
    if (thread % team < stride) shared[thread / team * stride + thread % stride] = state;
    __syncthreads();
    if constexpr (stride == 1) {
      state = merge_in_warp<1, teams>(shared[thread / span * teams + thread % teams]);
    } else {
      state = shared[thread % stride];
      SINTER_NO_UNROLL for (int t = 1; t < teams; ++t)
          state.merge(shared[t * stride + thread % stride]);
    }
  }
  return state;
}

// A reduction that is split over the blocks of grid axis y keeps each block's state in memory.
template <class State>
SINTER_FN void publish(Cell* cells, State state) {
  const auto words = Words<State>::of(state);
  SINTER_UNROLL for (int w = 0; w < words.count; ++w) cells[blockIdx.y].word[w] = words.word[w];
}

// True in the block that finishes last. The counter wraps to zero, ready for the next launch.
SINTER_FN bool finishes_last(u32* counters) {
  __threadfence();
  __syncthreads();
  const u32 last = gridDim.y - 1;
  const bool mine = threadIdx.x == 0 && atomicInc(counters + blockIdx.x, last) == last;
  const bool is_last = __syncthreads_or(mine);
  __threadfence();
  return is_last;
}

// Merges every `count`th block's state before `end`, in a fixed order whichever block came last.
template <int count, class State>
SINTER_FN State collect(const Cell* cells, int first, int end) {
  State state = State::none();
  for (int block = first; block < end; block += count) {
    Words<State> words;
    SINTER_UNROLL for (int w = 0; w < words.count; ++w) words.word[w] =
        __ldcg(cells[block].word + w);
    state.merge(words.state());
  }
  return state;
}

}  // namespace sinter::scalar
