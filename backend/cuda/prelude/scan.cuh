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
  SINTER_FN Scanned(Threads threads, Chunks& chunks) {
    scan(threads, chunks);
  }

  template <class Carry>
  SINTER_FN Each<Carry, rows> total_as() const {
    Each<Carry, rows> kept;
    SINTER_UNROLL for (int r = 0; r < rows; ++r) kept[r] = kept_as<Carry>(total.row[r]);
    return kept;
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
      const auto result = [&](int k) { return merged(before, at[k][r]).result(); };
      if constexpr (is_float<T> && !is_same<State, Min<T>> && !is_same<State, Max<T>>) {
        const T start = before.result(), end = kept_as<State>(ends.rest[r]).result();
        const T reached = merged(before, total[r]).result();
        const bool overshoots = isfinite(reached) && ((reached > end && start <= end) ||
                                                      (reached < end && start >= end));
        const T low = overshoots ? minimum(end, reached) : highest<T>();
        const T high = overshoots ? maximum(end, reached) : lowest<T>();
        const auto is_at_end = [&](int k) {
          return ((result(k) >= low) & (result(k) <= high)) | has_same_bits(at[k][r], total[r]);
        };
        // Where the results only rise or only fall, a thread's last is the first to get there.
        if (is_at_end(runs * length - 1)) {
          SINTER_UNROLL for (int k = 0; k < runs * length; ++k) {
            element(chunks, k, r) = is_at_end(k) ? end : result(k);
          }
          continue;
        }
      }
      SINTER_UNROLL for (int k = 0; k < runs * length; ++k) element(chunks, k, r) = result(k);
    }
  }

 protected:
  Scanned() = default;

  template <class Threads, class Chunks>
  SINTER_FN void scan(Threads threads, Chunks& chunks) {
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

  template <class T, int lanes, int items>
  static SINTER_FN T& element(Chunk<T, lanes> (&chunks)[items], int k, int r) {
    return chunks[(k * rows + r) / lanes][(k * rows + r) % lanes];
  }

 private:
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

// A running sum of floats whose partial totals might overflow, though its results do not. A row of
// a batch that has such large elements is scanned in a larger unit, and others pay only for the
// look.
template <class T, int rows, int runs, int length>
struct ScannedInRange : Scanned<RunningSum<T>, rows, runs, length> {
  using Plain = Scanned<RunningSum<T>, rows, runs, length>;
  Exponent<T> unit[rows] = {};

  template <class Threads, class Chunks>
  SINTER_FN ScannedInRange(Threads threads, Chunks& chunks) {
    T size = 0;
    for_each(chunks, [&](T& x, int) { size += fabs(x); });
    if (threads.any(!(size < two_to_the<T>(bias) / threads.count))) {
      auto sizes = Each<Sum<T>, rows>::none();
      for_each(chunks, [&](T& x, int r) { sizes[r].take(isfinite(x) ? fabs(x) * T(0x1p-32) : 0); });
      sizes = threads.merge(sizes);
      SINTER_UNROLL for (int r = 0; r < rows; ++r) {
        unit[r] = maximum<Exponent<T>>(binade(sizes[r].value) + 32 - (bias - 1), 0);
      }
      for_each(chunks, [&](T& x, int r) { x *= two_to_the<T>(-unit[r]); });
    }
    Plain::scan(threads, chunks);
  }

  template <class Carry>
  SINTER_FN Each<Carry, rows> total_as() const {
    Each<Carry, rows> kept;
    SINTER_UNROLL for (int r = 0; r < rows; ++r) {
      const f64 total = Plain::total.row[r].value;
      if constexpr (is_same<Carry, UnboundedSum>) {
        kept[r] = {total * two_to_the<f64>(unit[r]), total * two_to_the<f64>(unit[r] - 64)};
      } else {
        kept[r] = {unit[r] == 0 ? total : total * two_to_the<f64>(unit[r])};
      }
    }
    return kept;
  }

  template <class Chunks>
  SINTER_FN void finish(Chunks& chunks) {
    Plain::finish(chunks);
    restore(chunks);
  }

  template <class Chunks, class Carry>
  SINTER_FN void finish(Chunks& chunks, Ends<Each<Carry, rows>> ends) {
    Ends<Each<RunningSum<T>, rows>> in_unit;
    SINTER_UNROLL for (int r = 0; r < rows; ++r) {
      in_unit.first[r] = {T(ends.first[r].value)};
      in_unit.rest[r] = {T(ends.rest[r].value)};
      if (unit[r] == 0 && isfinite(in_unit.first[r].value) && isfinite(in_unit.rest[r].value))
        continue;
      // What precedes the batch may be out of range too.
      if (!isfinite(T(ends.first[r].result()))) {
        const T factor = two_to_the<T>(unit[r] - 64);
        SINTER_UNROLL for (auto& states : Plain::at) states[r].value *= factor;
        Plain::total[r].value *= factor;
        unit[r] = 64;
      }
      in_unit.first[r] = {divided(ends.first[r], unit[r])};
      in_unit.rest[r] = {divided(ends.rest[r], unit[r])};
    }
    Plain::finish(chunks, in_unit);
    restore(chunks);
  }

 private:
  static constexpr int bias = Binary<T>::bias;

  template <class Carry>
  static SINTER_FN T divided(Carry total, Exponent<T> power) {
    if constexpr (is_same<Carry, UnboundedSum>) {
      if (!isfinite(total.value)) return total.shrunk * two_to_the<f64>(64 - power);
    }
    return T(total.value * two_to_the<f64>(-power));
  }

  template <class Chunks, class Visit>
  static SINTER_FN void for_each(Chunks& chunks, Visit visit) {
    SINTER_UNROLL for (int k = 0; k < runs * length; ++k) {
      SINTER_UNROLL for (int r = 0; r < rows; ++r) visit(Plain::element(chunks, k, r), r);
    }
  }

  template <class Chunks>
  SINTER_FN void restore(Chunks& chunks) const {
    Exponent<T> any = 0;
    SINTER_UNROLL for (int r = 0; r < rows; ++r) any |= unit[r];
    if (any != 0) for_each(chunks, [&](T& x, int r) { x *= two_to_the<T>(unit[r]); });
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
  const auto node_at = [&](int level) { return level < 7 ? block >> 5 * level : 0; };
  const int member = threads.part() % Threads::team_size;
  const int posted_level = (__ffs(~block) - 1) / 5;
  if (posted_level == 0 && threads.part() == 0) link[block * pitch].post(total);
  Ends<State> ends = {State::none(), total};
  // Each team waits for the earlier branches at one level. Then the ends go up through the teams.
  SINTER_NO_UNROLL for (int lowest = 0; node_at(lowest) != 0; lowest += Threads::teams) {
    const int level = lowest + threads.team();
    const u32 node = node_at(level);
    State earlier = State::none();
    SINTER_NO_UNROLL for (u32 slot = member; slot < node % 32; slot += Threads::team_size) {
      earlier.merge(link[(((node - node % 32 + slot + 1) << 5 * level) - 1) * pitch].await());
    }
    SINTER_NO_UNROLL for (int t = 0; t < Threads::teams && node_at(lowest + t) != 0; ++t) {
      if (t == threads.team()) {
        Ends<State> share = {earlier, earlier};
        if (node % 32 % Threads::team_size == member) share.merge(ends);
        ends = Threads::merge_in_team(share);
        if (level + 1 == posted_level && member == 0) link[block * pitch].post(ends.rest);
      }
      if constexpr (Threads::teams > 1) ends = threads.show(ends)[t * Threads::stride];
    }
  }
  return ends;
}

}  // namespace sinter::scalar
