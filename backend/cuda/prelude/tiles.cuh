// Contractions, whose threads each keep a patch of a tile of results.

namespace sinter::scalar {

// One side of a tile, along which each of `threads` has `each` results, in chunks of `lanes`.
template <int threads, int each, int lanes>
struct TileSide {
  int thread;

  // Where in the tile the thread's result `i` lies.
  SINTER_FN int place(int i) const { return (i / lanes * threads + thread) * lanes + i % lanes; }

  // The operands of its results, from a line of shared memory.
  template <class T>
  SINTER_FN Chunk<T, each> load(const T* line) const {
    Chunk<T, each> operands;
    SINTER_UNROLL for (int i = 0; i < each; i += lanes) {
      const auto chunk = load_vector<lanes>(line + place(i));
      SINTER_UNROLL for (int l = 0; l < lanes; ++l) operands[i + l] = chunk[l];
    }
    return operands;
  }
};

// A patch's states, a few at a time. All at once would take too many registers, and meet in the
// banks of shared memory.
template <class State, int count>
struct Chunks {
  static constexpr int fit = sizeof(State) <= 8 ? 4 : sizeof(State) <= 16 ? 2 : 1;
  static constexpr int size = fit < count ? fit : count;
  using Few = Each<State, size>;
  Each<State, count>& states;

  SINTER_FN Few get(int first) const {
    Few few;
    SINTER_UNROLL for (int i = 0; i < size; ++i) few[i] = states[first + i];
    return few;
  }
  SINTER_FN void set(int first, Few few) const {
    SINTER_UNROLL for (int i = 0; i < size; ++i) states[first + i] = few[i];
  }
};

// Gives each of the threads that share results the merge of all their states.
template <class Threads, class State, int count>
SINTER_FN void merge_threads(Threads threads, Each<State, count>& states) {
  const Chunks<State, count> chunks = {states};
  SINTER_UNROLL for (int first = 0; first < count; first += chunks.size) {
    chunks.set(first, threads.merge(chunks.get(first)));
  }
}

// Likewise for the `splits` blocks that do, in the one that finishes last, and says whether this is
// it. Each has `pitch` places for a chunk, of which this thread's is `own`.
template <class Threads, class State, int count, class Index>
SINTER_FN bool merge_splits(Threads threads, Each<State, count>& states, u8* workspace, Index own,
                            Index pitch, Index split, Index splits, u32* counter) {
  const Chunks<State, count> chunks = {states};
  auto* const left = reinterpret_cast<typename Chunks<State, count>::Few*>(workspace) + own;
  const i64 apart = i64(splits) * pitch;
  SINTER_UNROLL for (int first = 0; first < count; first += chunks.size) {
    if (threads.part() == 0) left[first / chunks.size * apart + split * pitch] = chunks.get(first);
  }
  if (!finishes_last(counter, splits)) return false;
  SINTER_UNROLL for (int first = 0; first < count; first += chunks.size) {
    chunks.set(first, collect<sizeof(State) <= 8>(threads, left + first / chunks.size * apart,
                                                  splits, pitch));
  }
  return true;
}

// An element that waits for the rest of its batch.
template <class T>
struct Waiting {
  T value;
  bool is_there;
  SINTER_FN void take(T x) { *this = {x, true}; }
};

// Takes in a batch for a reduction that goes over it again.
template <class Batch, int revisits, class State, class T, int count>
SINTER_FN void take_batch(State& state, const Chunk<Waiting<T>, count>& elements) {
  Batch batch = Batch::none();
  SINTER_UNROLL for (int j = 0; j < count; ++j) {
    if (elements[j].is_there) batch.take(elements[j].value);
  }
  SINTER_UNROLL for (int turn = 0; turn < revisits; ++turn) {
    batch.begin(turn, state);
    SINTER_UNROLL for (int j = 0; j < count; ++j) {
      if (elements[j].is_there) batch.retake(turn, elements[j].value);
    }
  }
  batch.end(state);
}

}  // namespace sinter::scalar
