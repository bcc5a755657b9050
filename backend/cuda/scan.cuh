// Running reductions across threads and blocks.

namespace sinter::scalar {

template <class State>
SINTER_FN State merged(State earlier, const State& later) {
  earlier.merge(later);
  return earlier;
}

template <class State>
struct Scanned {
  State before;  // What precedes this thread.
  State total;
};

template <class Threads, class State>
SINTER_FN Scanned<State> scan_in_team(State state) {
  if constexpr (Threads::team_size == 1) {
    return {State::none(), state};
  } else {
    constexpr int stride = Threads::stride;
    const int lane = threadIdx.x % 32;
    const int place = Threads::part() % Threads::team_size;
    SINTER_UNROLL for (int step = 1; step < Threads::team_size; step *= 2) {
      const State earlier = from_lane(state, lane - step * stride);
      if (place >= step) state = merged(earlier, state);
    }
    const State before = from_lane(state, lane - stride);
    return {place > 0 ? before : State::none(),
            from_lane(state, lane | (Threads::warp_span - stride))};
  }
}

template <class Threads, class State>
SINTER_FN Scanned<State> scan_across_teams(Threads threads, Scanned<State> own) {
  if constexpr (Threads::teams > 1) {
    const State* shown = threads.show(own.total);
    own.total = State::none();
    _Pragma("unroll 8") for (int t = 0; t < Threads::teams; ++t) {
      if (t == threads.team()) own.before = merged(own.total, own.before);
      own.total.merge(shown[t * Threads::stride]);
    }
  }
  return own;
}

// Scans a batch along one row, short of what `finish_scan` adds. A team's chunks follow one
// another, item by item.
template <class State, class Threads, class T, int lanes, int items>
SINTER_FN auto scan_along_lanes(Threads threads, Chunk<T, lanes> (&chunks)[items]) {
  auto so_far = Each<State, 1>::none();
  SINTER_UNROLL for (int i = 0; i < items; ++i) {
    Chunk<T, lanes>& chunk = chunks[i];
    SINTER_UNROLL for (int l = 1; l < lanes; ++l) {
      chunk[l] = merged(State{chunk[l - 1]}, State{chunk[l]}).value;
    }
    const auto [before, total] = scan_in_team<Threads>(State{chunk[lanes - 1]});
    const State start = merged(so_far[0], before);
    SINTER_UNROLL for (int l = 0; l < lanes; ++l) chunk[l] = merged(start, State{chunk[l]}).value;
    so_far[0].merge(total);
  }
  return scan_across_teams(threads, Scanned<Each<State, 1>>{so_far.none(), so_far});
}

// Likewise where each lane is a row of its own. A thread's items follow one another, unless it is
// one of a team.
template <class State, bool in_teams, class Threads, class T, int lanes, int items>
SINTER_FN auto scan_across_lanes(Threads threads, Chunk<T, lanes> (&chunks)[items]) {
  using States = Each<State, lanes>;
  auto so_far = States::none();
  SINTER_UNROLL for (int i = 0; i < items; ++i) {
    States own;
    SINTER_UNROLL for (int l = 0; l < lanes; ++l) own[l] = {chunks[i][l]};
    Scanned<States> step = {States::none(), own};
    if constexpr (in_teams) step = scan_in_team<Threads>(own);
    own = merged(so_far, in_teams ? merged(step.before, own) : own);
    SINTER_UNROLL for (int l = 0; l < lanes; ++l) chunks[i][l] = own[l].value;
    so_far.merge(step.total);
  }
  return scan_across_teams(
      threads, in_teams ? Scanned<States>{States::none(), so_far} : scan_in_team<Threads>(so_far));
}

// The same states, kept in another dtype.
template <class To, class From, int rows>
SINTER_FN Each<To, rows> kept_as(Each<From, rows> from) {
  Each<To, rows> to;
  SINTER_UNROLL for (int r = 0; r < rows; ++r) to[r] = {cast<decltype(To::value)>(from[r].value)};
  return to;
}

// Adds to a thread's elements all that precedes them: `carry` from earlier batches, then `before`.
template <class State, class Carry, int rows, class T, int lanes, int items>
SINTER_FN void finish_scan(Chunk<T, lanes> (&chunks)[items], Each<Carry, rows> carry,
                           Each<State, rows> before) {
  auto start = merged(kept_as<State>(carry), before);
  SINTER_UNROLL for (int i = 0; i < items; ++i) {
    SINTER_UNROLL for (int l = 0; l < lanes; ++l) {
      chunks[i][l] = merged(start[l % rows], State{chunks[i][l]}).value;
    }
  }
}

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

// Returns the total of the blocks before `block`, whose links are `pitch` apart. They form a tree
// of 32 branches a node, and each block posts the total of the largest subtree that ends with it.
// So the order of the merges depends on `block` alone, and a wait is at most as long as the tree is
// deep. It relies on blocks starting in order.
template <class Threads, class State, class Index>
SINTER_FN State look_back(Threads threads, State total, u8* links, Index row, Index pitch,
                          u32 block) {
  Link<State>* link = reinterpret_cast<Link<State>*>(links) + row;
  State before = State::none();
  // Each turn but the last closes a subtree. The last takes in all the levels above.
  SINTER_NO_UNROLL for (int shift = 0;; shift += 5) {
    const bool closes = (block >> shift) % 32 == 31;
    if (!closes && threads.part() == 0) link[block * pitch].post(merged(before, total));
    State share = State::none();
    SINTER_NO_UNROLL for (int slot = threads.part(); !closes || slot < 32; slot += threads.count) {
      const int level = shift + slot / 32 * 5;
      const u64 node = level < 32 ? block >> level : 0;
      if (node == 0) break;
      if (slot % 32 >= node % 32) continue;
      share.merge(link[(((node - node % 32 + slot % 32 + 1) << level) - 1) * pitch].await());
    }
    before = merged(threads.merge(share), before);
    if (!closes) return before;
  }
}

}  // namespace sinter::scalar
