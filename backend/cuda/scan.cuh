// Running reductions across threads and blocks.
//
// A running sum of terms that are not negative must never fall, though each addition rounds. So a
// total is never regrouped: whatever precedes a stretch of elements is the very number that ended
// the stretch before, and it is added to each of them in a step of its own.

namespace sinter::scalar {

template <class State>
SINTER_FN State merged(State earlier, const State& later) {
  earlier.merge(later);
  return earlier;
}

template <class To, class From, int rows>
SINTER_FN Each<To, rows> each_kept_as(Each<From, rows> from) {
  Each<To, rows> to;
  SINTER_UNROLL for (int r = 0; r < rows; ++r) to[r] = kept_as<To>(from[r]);
  return to;
}

template <class State>
SINTER_FN bool has_same_bits(State a, State b) {
  bool same = true;
  SINTER_UNROLL for (int w = 0; w < Words<State>::count; ++w) {
    same &= Words<State>::of(a).word[w] == Words<State>::of(b).word[w];
  }
  return same;
}

// The totals of all that precedes a batch, and of that with the batch.
template <class State>
using Ends = Both<State, State>;

// A thread's part of a batch: in each of `rows`, some `runs` of `length` neighbours. Each run
// follows the same run of the thread before, and the next run follows those of the whole team.
template <class State, int rows, int runs, int length>
struct Scanned {
  using States = Each<State, rows>;
  States at[runs * length];
  States total;

  template <class Threads, class Chunks>
  SINTER_FN Scanned(Threads threads, Chunks& chunks) : total(States::none()) {
    SINTER_UNROLL for (int k = 0; k < runs * length; ++k) {
      SINTER_UNROLL for (int r = 0; r < rows; ++r) at[k][r] =
          state_of<State>(element(chunks, k, r));
      if (k % length > 0) at[k] = merged(at[k - 1], at[k]);
    }
    SINTER_UNROLL for (int first = 0; first < runs * length; first += length) {
      const States own = scan_in_team<Threads>(first);
      if (first > 0) prepend(total, first, length);
      total = first > 0 ? merged(total, own) : own;
    }
    if constexpr (Threads::teams > 1) {
      const States* shown = threads.show(total);
      States before = total = States::none();
      _Pragma("unroll 8") for (int t = 0; t < Threads::teams; ++t) {
        if (t == threads.team()) before = total;
        total.merge(shown[t * Threads::stride]);
      }
      prepend(before, 0, runs * length);
    }
  }

  // Writes the results of a batch that is its whole row.
  template <class Chunks>
  SINTER_FN void finish(Chunks& chunks) {
    SINTER_UNROLL for (int k = 0; k < runs * length; ++k) {
      SINTER_UNROLL for (int r = 0; r < rows; ++r) element(chunks, k, r) = at[k][r].result();
    }
  }

  // Likewise for one of many. The ends are more precise than this batch's own arithmetic, which may
  // miss the latter by an ulp. So results that reach the batch's total, or overshoot, become it.
  template <class Chunks, class Carry>
  SINTER_FN void finish(Chunks& chunks, Ends<Each<Carry, rows>> ends) {
    using T = decltype(total[0].result());
    SINTER_UNROLL for (int r = 0; r < rows; ++r) {
      const State before = kept_as<State>(ends.first[r]);
      SINTER_UNROLL for (int k = 0; k < runs * length; ++k) {
        element(chunks, k, r) = merged(before, at[k][r]).result();
      }
      if constexpr (is_float<T> && !is_same<State, Min<T>> && !is_same<State, Max<T>>) {
        const T start = before.result(), end = kept_as<State>(ends.rest[r]).result();
        const T reached = merged(before, total[r]).result();
        const bool falls_short = (start < end && reached < end) || (start > end && reached > end);
        const T low = falls_short || !isfinite(reached) ? highest<T>() : minimum(end, reached);
        const T high = falls_short || !isfinite(reached) ? lowest<T>() : maximum(end, reached);
        SINTER_UNROLL for (int k = 0; k < runs * length; ++k) {
          T& x = element(chunks, k, r);
          x = ((x >= low) & (x <= high)) | has_same_bits(at[k][r], total[r]) ? end : x;
        }
      }
    }
  }

 private:
  template <class T, int lanes, int items>
  static SINTER_FN T& element(Chunk<T, lanes> (&chunks)[items], int k, int r) {
    return chunks[(k * rows + r) / lanes][(k * rows + r) % lanes];
  }

  SINTER_FN void prepend(const States& earlier, int first, int count) {
    SINTER_UNROLL for (int k = 0; k < count; ++k) at[first + k] = merged(earlier, at[first + k]);
  }

  // Sklansky's scan of one run: the upper half of each group takes in the lower half's total.
  template <class Threads>
  SINTER_FN States scan_in_team(int first) {
    const States& last = at[first + length - 1];
    if constexpr (Threads::team_size == 1) return last;
    const int lane = threadIdx.x % 32;
    constexpr int stride = Threads::stride;
    SINTER_UNROLL for (int step = 1; step < Threads::team_size; step *= 2) {
      const int below = (lane & ~((2 * step - 1) * stride)) | ((step - 1) * stride);
      const States lower = from_lane(last, below);
      if (lane & (step * stride)) prepend(lower, first, length);
    }
    return from_lane(last, lane | (Threads::warp_span - stride));
  }
};

// A total that one block of a chain posts for later ones. Each word carries its own flag, so no
// fence is needed.
template <class State>
struct Link {
  volatile u64 word[Words<State>::count];

  SINTER_FN void post(State state) {
    const auto words = Words<State>::of(state);
    SINTER_UNROLL for (int w = 0; w < words.count; ++w) word[w] = 1ULL << 32 | words.word[w];
  }
  SINTER_FN State await() const {
    for (Words<State> words;; __nanosleep(32)) {
      bool posted = true;
      SINTER_UNROLL for (int w = 0; w < words.count; ++w) {
        const u64 seen = word[w];
        words.word[w] = u32(seen);
        posted &= seen >> 32 != 0;
      }
      if (posted) return words.state();
    }
  }
};

// Returns the ends of `block`, one of a chain whose links are `pitch` apart. They form a tree of 32
// branches a node, and each block posts the total of the largest subtree that ends with it. Each
// end is the total of that same tree with the later blocks left out, so one block's second end is
// the next one's first, and a wait is at most as long as the tree is deep. It relies on blocks
// starting in order.
template <class Threads, class State, class Index>
SINTER_FN Ends<State> look_back(Threads threads, State total, u8* links, Index row, Index pitch,
                                u32 block) {
  Link<State>* link = reinterpret_cast<Link<State>*>(links) + row;
  Ends<State> ends = {State::none(), total};
  bool posted = false;
  SINTER_NO_UNROLL for (int level = 0;; level += 5) {
    const u64 node = u64(block) >> level;
    const int own = node % 32;
    if (!posted && own != 31 && threads.part() == 0) link[block * pitch].post(ends.rest);
    posted |= own != 31;
    if (node == 0) return ends;
    auto share = Ends<State>::none();
    SINTER_NO_UNROLL for (int slot = threads.part(); slot <= own; slot += threads.count) {
      if (slot == own) {
        share.merge(ends);
      } else {
        const State sibling = link[(((node - own + slot + 1) << level) - 1) * pitch].await();
        share.merge({sibling, sibling});
      }
    }
    ends = threads.merge(share);
  }
}

}  // namespace sinter::scalar
