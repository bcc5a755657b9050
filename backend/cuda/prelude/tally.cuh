// Sums by label. Each way to tally has `take` for a term and `finish` for what it is left with.
// Where terms are not added atomically, they are added in an order that depends on positions alone.

namespace sinter::scalar {

// A sum that starts from −0, and so shows whether there is anything to add. If it is `paired`, its
// imaginary part keeps the rounding errors of its real part.
template <class T, bool paired>
struct Total {
  using Element = T;
  T value;

  static SINTER_FN Total none() { return {negate(cast<T>(0))}; }
  SINTER_FN void merge(Total other) {
    if constexpr (paired) {
      value = add_pairs(value, other.value);
    } else {
      value = add(value, other.value);
    }
  }
  SINTER_FN bool is_none() const {
    const auto own = Words<Total>::of(*this), empty = Words<Total>::of(none());
    bool same = true;
    SINTER_UNROLL for (int w = 0; w < own.count; ++w) same &= own.word[w] == empty.word[w];
    return same;
  }

  // A target of another type is rounded once.
  template <class Target>
  SINTER_FN Target added_to(Target old) const {
    Total sum = {cast<T>(old)};
    sum.merge(*this);
    if constexpr (paired && !is_same<Target, T>) {
      const auto [total, error] = sum.value;
      return isfinite(total) && error != 0 ? total + error : total;
    } else {
      return cast<Target>(sum.value);
    }
  }
  SINTER_FN void add_to(T* target) const {
    if (!is_none()) *target = added_to(*target);
  }
  SINTER_FN void add_atomically_to(T* target) const {
    if constexpr (paired) {
      add_pairs_atomically(target, nullptr, value);
    } else {
      add_atomically(target, nullptr, value);
    }
  }
};

// A term, and its element's distance from a given one.
template <class Sum, class Place>
struct Term {
  Place place = 0;
  bool is_absent = true;
  Sum sum;
};

template <class T>
struct Counts {
  u32* counts;
  int span;
  T* target;
  T each;

  SINTER_FN void clear() {
    for (int place = threadIdx.x; place < span; place += blockDim.x) counts[place] = 0;
    __syncthreads();
  }
  template <class Sum>
  SINTER_FN void take(Term<Sum, i32> term) {
    if (!term.is_absent) atomicAdd(counts + term.place, 1U);
  }
  SINTER_FN void finish() {
    __syncthreads();
    for (int place = threadIdx.x; place < span; place += blockDim.x) {
      if (counts[place] > 0)
        add_atomically(target + place, nullptr, multiply(T(counts[place]), each));
    }
  }
};

// Several copies of all the totals, of which a thread adds to its `own`. Threads that have one each
// keep to their own banks, since those copies are `interleaved`.
template <class Sum, bool interleaved>
struct Copies {
  Sum* totals;
  int span, copies, own;

  SINTER_FN Sum& at(int copy, int place) const {
    return totals[interleaved ? place * copies + copy : copy * span + place];
  }
  SINTER_FN void clear() {
    for (int any = threadIdx.x; any < span * copies; any += blockDim.x) totals[any] = Sum::none();
    __syncthreads();
  }
  SINTER_FN void take(Term<Sum, i32> term) {
    if (!term.is_absent) at(own, term.place).merge(term.sum);
  }

  // Adds up the copies, and calls `give(place, total)`.
  template <class Give>
  SINTER_FN void finish(Give give) {
    __syncthreads();
    for (int left = copies; left > 1;) {
      const int merged = left / 2;
      left -= merged;
      for (int any = threadIdx.x; any < span * merged; any += blockDim.x) {
        const int copy = interleaved ? any % merged : any / span;
        const int place = interleaved ? any / merged : any % span;
        at(copy, place).merge(at(copy + left, place));
      }
      __syncthreads();
    }
    SINTER_PRAGMA(unroll 4)
    for (int place = threadIdx.x; place < span; place += blockDim.x) give(place, at(0, place));
  }
};

// A copy for each warp. The lanes whose terms have one place merge them as a tree.
template <class Sum, int place_bits>
struct WarpCopies : Copies<Sum, false> {
  SINTER_FN void take(Term<Sum, i32> term) {
    constexpr u32 all = 0xffffffffU;
    const int lane = threadIdx.x % 32;
    u32 peers = __ballot_sync(all, !term.is_absent);
    SINTER_UNROLL for (int bit = 0; bit < place_bits; ++bit) {
      const bool is_set = (term.place >> bit & 1) != 0;
      peers &= __ballot_sync(all, is_set) ^ (is_set ? 0 : all);
    }
    int rank = __popc(peers & ((1U << lane) - 1));
    const bool leads = rank == 0;
    u32 later = term.is_absent ? 0 : peers & (all << lane << 1);
    while (__any_sync(all, later != 0)) {
      const Sum next = from_lane(term.sum, __ffs(later) - 1);
      if (later != 0) term.sum.merge(next);
      later &= __ballot_sync(all, rank % 2 == 0);
      rank /= 2;
    }
    if (leads) Copies<Sum, false>::take(term);
    __syncwarp();
  }
};

// Boyer and Moore's vote finds the element that has most of a thread's terms, if one has.
template <class Sum>
struct Majority {
  typename Sum::Element* target;
  Term<Sum, i64> favourite = {};
  int votes = 0;

  SINTER_FN void take(Term<Sum, i64> term) {
    if (term.is_absent) return;
    if (term.place == favourite.place && !favourite.is_absent) {
      favourite.sum.merge(term.sum);
      votes = minimum(votes + 1, 8);  // So that a run which has ended soon gives way.
      return;
    }
    if (votes-- == 0) {
      const Term<Sum, i64> old = favourite;
      favourite = term;
      term = old;
      votes = 1;
    }
    if (!term.is_absent) term.sum.add_atomically_to(target + term.place);
  }
  SINTER_FN void finish() {
    if (!favourite.is_absent) favourite.sum.add_atomically_to(target + favourite.place);
  }
};

// The sum of some terms that follow each other, for each lane of a chunk.
template <class Sum, int lanes>
struct Run {
  i64 place;
  Each<Sum, lanes> sums;

  template <class Target, class Index>
  SINTER_FN void add_to(Target* target, Index stride) const {
    Chunk<Target, lanes> chunk = load_strided<lanes>(target + place, stride);
    SINTER_UNROLL for (int l = 0; l < lanes; ++l) chunk[l] = sums.row[l].added_to(chunk[l]);
    store_strided(target + place, chunk, stride);
  }
};

// One chunk's way down a stretch of sorted rows. Its first run and its last may go on in other
// stretches, so it leaves them at its two `ends`, which are `pitch` apart.
template <class Sum, int lanes, class Target, class Index>
struct Runs {
  Target* target;
  Index stride;
  Run<Sum, lanes>* ends;
  Index pitch;
  static constexpr i64 nowhere = -(i64(1) << 62);  // A place may be negative.
  Run<Sum, lanes> run = {nowhere};
  bool is_first = true;

  SINTER_FN void take(const Run<Sum, lanes>& row) {
    if (row.place == run.place) return run.sums.merge(row.sums);
    if (run.place != nowhere) {
      if (is_first) ends[0] = run;
      if (!is_first) run.add_to(target, stride);
      is_first = false;
    }
    run = row;
    prefetch<1>(target + run.place, 0);
  }
  SINTER_FN void finish() {
    if (is_first) ends[0] = run;
    ends[pitch] = {run.place, is_first ? Each<Sum, lanes>::none() : run.sums};
  }
};

// The `count` runs that all the stretches have left, where those of one chunk are `pitch` apart.
// Whichever starts a longer run adds it all to its elements.
template <class Sum, int lanes, class Target, class Index>
struct EndsOfRuns {
  static constexpr int few = 8;
  Target* target;
  Index stride;
  const Run<Sum, lanes>* ends;
  i64 count, pitch;

  SINTER_FN bool has(i64 at, i64 place) const {
    return at >= 0 && at < count && ends[at].place == place;
  }
  SINTER_FN bool starts(i64 at, bool is_long) const {
    const i64 place = ends[minimum(at, count - 1)].place;
    return (at < count) & !has(at - pitch, place) & (has(at + few * pitch, place) == is_long);
  }

  SINTER_FN void join_if_short(i64 at) const {
    if (!starts(at, false)) return;
    Run<Sum, lanes> run = ends[at];
    while (has(at += pitch, run.place)) run.sums.merge(ends[at].sums);
    run.add_to(target, stride);
  }

  // The whole warp helps, and its lanes go down the rows, so that each chunk has a warp of its own.
  SINTER_FN void join_if_long(i64 number) const {
    constexpr u32 all = 0xffffffffU;
    const i64 rows = count / pitch;
    const i64 own = number < count ? number % rows * pitch + number / rows : count;
    for (u32 waiting = __ballot_sync(all, starts(own, true)); waiting != 0;
         waiting &= waiting - 1) {
      const i64 first = from_lane(own, __ffs(waiting) - 1);
      Run<Sum, lanes> run = {ends[first].place, Each<Sum, lanes>::none()};
      bool goes_on = true;
      for (i64 at = first + threadIdx.x % 32 * pitch; goes_on;) {
        SINTER_UNROLL for (int i = 0; i < few; ++i, at += 32 * pitch) {
          const Run<Sum, lanes> next = ends[minimum(at, count - 1)];
          goes_on = at < count && next.place == run.place;
          run.sums.merge(goes_on ? next.sums : Each<Sum, lanes>::none());
        }
      }
      run.sums = Row<1, 32, 0>::merge_in_team(run.sums);
      if (own == first) run.add_to(target, stride);
    }
  }
};

}  // namespace sinter::scalar
