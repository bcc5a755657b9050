// Merging the states of reductions across threads and blocks, always in a fixed order.

namespace sinter::scalar {

// Many copies of a large state's merge would cost seconds of compile time.
#define SINTER_PRAGMA(text) _Pragma(#text)
#define SINTER_UNROLL_IF_SMALL(State) SINTER_PRAGMA(unroll(sizeof(State) <= 64 ? 8 : 1))

// One instruction that keeps NaN, where the GPU has it.
template <class T, bool largest>
struct Extreme {
  T value;
  static SINTER_FN Extreme none() { return {largest ? lowest<T>() : highest<T>()}; }
  SINTER_FN void take(T x) {
#if defined(__CUDA_ARCH__) && __CUDA_ARCH__ >= 800
    if constexpr (is_same<T, f32>) {
      if (largest) asm("max.NaN.f32 %0, %0, %1;" : "+f"(value) : "f"(x));
      if (!largest) asm("min.NaN.f32 %0, %0, %1;" : "+f"(value) : "f"(x));
      return;
    }
#endif
    value = largest ? maximum(value, x) : minimum(value, x);
  }
  SINTER_FN void merge(Extreme other) { take(other.value); }
  SINTER_FN T result() const { return value; }
};
template <class T>
using Least = Extreme<T, false>;
template <class T>
using Greatest = Extreme<T, true>;

// One instruction, where the compiler would select a 0 or 1 and add that.
template <class T>
SINTER_FN void count_if(bool flag, T& count) {
#ifdef __CUDA_ARCH__
  if constexpr (is_same<T, i32>) {
    asm("{ .reg .pred p; setp.ne.u32 p, %1, 0; @p add.s32 %0, %0, 1; }"
        : "+r"(count)
        : "r"(u32(flag)));
    return;
  }
#endif
  count = add(count, T(flag));
}

// The first extreme, where each thread sees its elements in order. If it takes none, they all equal
// the first.
template <class T, bool largest, class Index>
struct FirstExtreme {
  T value;
  Index position;
  static SINTER_FN FirstExtreme none() { return {largest ? lowest<T>() : highest<T>(), 0}; }
  SINTER_FN bool beaten_by(T x) const {
    if constexpr (is_complex<T>) {
      return !isnan(value) & (isnan(x) | (largest ? less(value, x) : less(x, value)));
    } else {
      return !isnan(value) & !(largest ? x <= value : x >= value);
    }
  }
  SINTER_FN void take(T x, i64 at) {
    if (beaten_by(x)) *this = {x, Index(at)};
  }
  SINTER_FN void merge(FirstExtreme other) {
    const bool earlier = other.position < position;
    if (beaten_by(other.value) | (earlier & !other.beaten_by(value))) *this = other;
  }
  SINTER_FN i64 result() const { return position; }
};

// The states of two reductions, which travel together.
template <class First, class Rest>
struct Both {
  First first;
  Rest rest;
  static SINTER_FN Both none() { return {First::none(), Rest::none()}; }
  SINTER_FN void merge(const Both& other) {
    first.merge(other.first);
    rest.merge(other.rest);
  }
};

// A state for each of a thread's rows.
template <class State, int rows>
struct Each {
  State row[rows];
  SINTER_FN State& operator[](int r) { return row[r]; }
  static SINTER_FN Each none() {
    Each each;
    SINTER_UNROLL for (int r = 0; r < rows; ++r) each[r] = State::none();
    return each;
  }
  SINTER_FN void merge(const Each& other) {
    SINTER_UNROLL for (int r = 0; r < rows; ++r) row[r].merge(other.row[r]);
  }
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

template <class First, class Rest>
SINTER_FN Both<First, Rest> from_lane(Both<First, Rest> both, int lane) {
  return {from_lane(both.first, lane), from_lane(both.rest, lane)};
}

template <class State, int rows>
SINTER_FN Each<State, rows> from_lane(Each<State, rows> each, int lane) {
  SINTER_UNROLL for (int r = 0; r < rows; ++r) each[r] = from_lane(each[r], lane);
  return each;
}

template <class State>
inline constexpr bool has_moments = false;
template <class T>
inline constexpr bool has_moments<Moments<T>> = true;
template <class First, class Rest>
inline constexpr bool has_moments<Both<First, Rest>> = has_moments<First> || has_moments<Rest>;
template <class State, int rows>
inline constexpr bool has_moments<Each<State, rows>> = has_moments<State>;

// `size` lanes of a warp, `stride` apart, which each get the merge of their states.
template <int stride, int size>
struct Team {
  // A merge need not be symmetric, so all take the first thread's answer.
  template <class State>
  static SINTER_FN State merge_whole(State state) {
    const int lane = threadIdx.x % 32;
    SINTER_UNROLL_IF_SMALL(State) for (int step = stride; step < size * stride; step *= 2) {
      state.merge(from_lane(state, lane ^ step));
    }
    return from_lane(state, lane & ~((size - 1) * stride));
  }

  template <class T, class Merge>
  static SINTER_FN T all(T own, Merge merge) {
    SINTER_UNROLL for (int step = stride; step < size * stride; step *= 2) {
      own = merge(own, __shfl_xor_sync(0xffffffffU, own, step));
    }
    return own;
  }

  template <class State>
  static SINTER_FN State merge_parts(State state) {
    return merge_whole(state);
  }
  template <class First, class Rest>
  static SINTER_FN Both<First, Rest> merge_parts(Both<First, Rest> both) {
    return {merge_parts(both.first), merge_parts(both.rest)};
  }
  template <class State, int rows>
  static SINTER_FN Each<State, rows> merge_parts(Each<State, rows> each) {
    SINTER_UNROLL for (int r = 0; r < rows; ++r) each[r] = merge_parts(each[r]);
    return each;
  }

  // Plain sums, about a centre that the lanes agree on, take a third of the instructions of merging
  // in pairs. The centre is rounded first, so that each lane's gap from it loses nothing to a large
  // offset.
  template <class T>
  static SINTER_FN Moments<T> merge_parts(Moments<T> own) {
    using Unit = decltype(own.unit);
    const auto plus = [](T a, T b) { return a + b; };
    const auto greater = [](T a, T b) { return a > b ? a : b; };
    own.raise_unit(all(own.unit, [](Unit a, Unit b) { return maximum(a, b); }));
    const T count = all(own.count, plus),
            share = own.quick_quotient(own.count, maximum(count, T(1)));
    // By way of one of the means, so that equal elements are their own centre and have no spread.
    const T top = all(own.count > 0 || count == 0 ? own.high : lowest<T>(), greater);
    const T centre = top + all((own.high - top) * share, plus);
    const T gap = (own.high - centre) + own.low, rest = all(gap * share, plus);
    const T step = gap - rest, high = centre + rest;
    return {count, high, rest - (high - centre),
            all(multiply_add(step * step, own.count, own.squares), plus), own.unit};
  }
};

// The threads of a block that share a row: `count` of them, `stride` apart. Those in one warp are a
// team. They exchange states through `scratch`, which has `bytes` of shared memory.
template <int stride_, int count_, int bytes>
struct Row {
  static constexpr int stride = stride_;
  static constexpr int count = count_;
  static constexpr int span = stride * count;
  static constexpr int warp_span = span < 32 ? span : 32;
  static constexpr int team_span = stride > 32 ? stride : 32;
  static constexpr int teams = count > 1 && span > 32 ? span / team_span : 1;
  static constexpr int team_size = count / teams;
  u8* scratch;

  static SINTER_FN int part() { return threadIdx.x / stride % count; }
  static SINTER_FN int team() { return part() / team_size; }

  // Whether `flag` is true in any thread of the row, or of the others that merge when it does.
  static SINTER_FN bool any(bool flag) {
    return teams > 1 ? __syncthreads_or(flag) : count > 1 ? __any_sync(0xffffffffU, flag) : flag;
  }

  // Returns the states that the row's teams have shown, which are `stride` apart.
  template <class State>
  SINTER_FN State* show(const State& state) const {
    static_assert(sizeof(State) * teams * stride <= bytes);
    State* shown = reinterpret_cast<State*>(scratch) + threadIdx.x / span * teams * stride +
                   threadIdx.x % stride;
    __syncthreads();
    if (part() % team_size == 0) shown[team() * stride] = state;
    __syncthreads();
    return shown;
  }

  template <int size = team_size, class State>
  static SINTER_FN State merge_in_team(State state) {
    if constexpr (size == 1) {
      return state;
    } else if constexpr (size > 2 && has_moments<State> && sizeof(State) <= 64) {
      return Team<stride, size>::merge_parts(state);
    } else {
      return Team<stride, size>::merge_whole(state);
    }
  }

  // Gives every thread the merge of all their states.
  template <class State>
  SINTER_FN State merge(State state) const {
    state = merge_in_team(state);
    if constexpr (teams > 1) {
      constexpr int readers = teams < team_size ? teams : team_size;
      State* shown = show(state);
      // If there is much to read, one team does it for all.
      constexpr bool delegates = teams > 4 * readers;
      if (!delegates || team() == 0) {
        const State* own = shown + part() % readers * stride;
        state = *own;
        SINTER_UNROLL_IF_SMALL(State)
        for (int t = readers; t < teams; t += readers) state.merge(own[t * stride]);
        state = merge_in_team<readers>(state);
        if (delegates && part() == 0) *shown = state;
      }
      if constexpr (delegates) {
        __syncthreads();
        state = *shown;
      }
    }
    return state;
  }
};

// True in the last of `blocks` to get here. The counter wraps to zero, ready for the next launch.
SINTER_FN bool finishes_last(u32* counter, u32 blocks) {
  __threadfence();
  __syncthreads();
  const bool mine = threadIdx.x == 0 && atomicInc(counter, blocks - 1) == blocks - 1;
  const bool is_last = __syncthreads_or(mine);
  __threadfence();
  return is_last;
}

// Merges the states that `blocks` have left, `pitch` apart, whichever of them came last.
template <bool is_light = false, class Threads, class State, class Index>
SINTER_FN State collect(Threads threads, const State* left, Index blocks, Index pitch) {
  State state = State::none();
  // It runs once, and many copies of a heavy merge are slow to compile.
  SINTER_PRAGMA(unroll(is_light || sizeof(State) <= 8 ? 4 : 1))
  for (Index block = threads.part(); block < blocks; block += threads.count) {
    state.merge(left[block * pitch]);
  }
  return threads.merge(state);
}

}  // namespace sinter::scalar
