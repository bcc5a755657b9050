// Tridiagonal systems in parallel. The unknowns of a stretch of rows follow from the two that
// border it, and neighbouring stretches are joined by eliminating the two where they meet. No rows
// are exchanged, which is stable if the diagonal dominates. Any other line raises a `doubt`, as
// does one that may be singular, and is solved again with pivoting.

namespace sinter::scalar::recurrence {

template <class T>
struct Margins {
  using Real = decltype(size_of(T()));

  static constexpr Real rounding = is_single<T> ? 0x1p-21 : 0x1p-50;  // Of a sum of magnitudes.
  static constexpr Real noise = 16 * rounding;  // What cancellation may leave in place of zero.
  // Within this factor of 1, `inverse` and `modulus` lose nothing to the range.
  static constexpr Real range = !is_single<T> ? 0x1p400 : is_complex<T> ? 0x1p45 : 0x1p100;
};

// Of a number within the range, which spares it the branches of a division.
template <class T>
SINTER_FN T inverse(T x) {
  if constexpr (is_complex<T>) {
    return scale(conj(x), inverse(x.re * x.re + x.im * x.im));
  } else {
#ifdef __CUDA_ARCH__
    T near;
    if constexpr (is_single<T>) {
      asm("rcp.approx.ftz.f32 %0, %1;" : "=f"(near) : "f"(x));
    } else {
      asm("rcp.approx.ftz.f64 %0, %1;" : "=d"(near) : "d"(x));
      const T error = multiply_add(-x, near, T(1));
      near = multiply_add(near, multiply_add(error, error, error), near);
    }
    return multiply_add(near, multiply_add(-x, near, T(1)), near);
#else
    return 1 / x;
#endif
  }
}

template <class T>
SINTER_FN auto modulus(T x) {
  if constexpr (is_complex<T>) {
    return sqrt(x.re * x.re + x.im * x.im);
  } else {
    return fabs(x);
  }
}

// An unknown as `constant + before * u + after * v`, where `u` and `v` are two others.
template <class T>
struct Unknown {
  T constant, before, after;

  SINTER_FN T at(T u, T v) const {
    return multiply_add(after, v, multiply_add(before, u, constant));
  }
  SINTER_FN Unknown with_before(Unknown u) const {
    return {multiply_add(before, u.constant, constant), before * u.before,
            multiply_add(before, u.after, after)};
  }
  SINTER_FN Unknown with_after(Unknown v) const {
    return {multiply_add(after, v.constant, constant), multiply_add(after, v.before, before),
            after * v.after};
  }
  SINTER_FN Unknown operator*(T factor) const {
    return {constant * factor, before * factor, after * factor};
  }
};

// A matrix whose diagonal dominates can be singular only if it has a run of rows that do not
// dominate strictly, and that refer to no unknown outside it. Rounding would hide the zero pivot,
// so such runs are looked for.
struct WeakRuns {
  bool opens;   // One starts in this stretch, and reaches its end.
  bool closes;  // One that enters it ends in it.
  bool passes;  // It has no strict row.

  SINTER_FN WeakRuns then(WeakRuns next, bool& doubt) const {
    doubt |= opens & next.closes;
    return {bool(next.opens | (opens & next.passes)), bool(closes | (passes & next.closes)),
            bool(passes & next.passes)};
  }
};

// The outer unknowns of a stretch, in terms of those that border it, as the summary of a `Tree`.
template <class T>
struct Partition {
  struct Ends {
    T before, after;
  };
  struct Junction {
    Unknown<T> left, right;
  };

  Unknown<T> first, last;
  WeakRuns weak;

  static SINTER_FN Partition join(Partition left, Partition right, Junction& junction,
                                  bool& doubt) {
    const Unknown<T>&p = left.last, &q = right.first;
    const T pivot = multiply_add(-p.after, q.before, cast<T>(1));
    const Unknown<T> scaled = {multiply_add(p.after, q.constant, p.constant), p.before,
                               p.after * q.after};
    junction.left = scaled * inverse(pivot);
    junction.right = q.with_before(junction.left);
    // But for rounding, the moduli of the two weights sum to at most 1.
    doubt |= !(size_of(pivot) > Margins<T>::noise) |
             !(size_of(junction.left.before) + size_of(junction.left.after) < 2);
    return {left.first.with_after(junction.right), right.last.with_before(junction.left),
            left.weak.then(right.weak, doubt)};
  }

  static SINTER_FN void split(Junction junction, Ends ends, Ends& left, Ends& right,
                              bool& /*doubt*/) {
    left = {ends.before, junction.right.at(ends.before, ends.after)};
    right = {junction.left.at(ends.before, ends.after), ends.after};
  }
};

template <class Lower, class Diagonal, class Upper, class B, class X>
struct System {
  Lower lower;
  Diagonal diagonal;
  Upper upper;
  B b;
  X x;
};

template <class... Arrays>
SINTER_FN System<Arrays...> system_of(Arrays... arrays) {
  return {arrays...};
}

// One thread's rows.
template <class T, class Tile, class System>
struct Rows {
  using Summary = Partition<T>;
  static constexpr int items = Tile::items;

  const Tile& tile;
  const System& system;
  Unknown<T> x[items];  // In terms of the one before the stretch, and of the next.

  SINTER_FN Summary summarise(bool& doubt) {
    const auto some_lower = tile.fetch(system.lower);
    const auto some_diagonal = tile.fetch(system.diagonal);
    const auto some_upper = tile.fetch(system.upper);
    const auto some_b = tile.fetch(system.b);
    __threadfence_block();  // Or the compiler would put off loads until earlier rows are done.
    const auto lower = tile.deal(system.lower, some_lower, T());
    const auto diagonal = tile.deal(system.diagonal, some_diagonal, cast<T>(1));
    const auto upper = tile.deal(system.upper, some_upper, T());
    const auto b = tile.deal(system.b, some_b, T());

    WeakRuns weak = {false, false, true};
    Unknown<T> last = {T(), cast<T>(1), T()};
    SINTER_UNROLL for (int k = 0; k < items; ++k) {
      const T left = tile.position(k) == 0 ? T() : lower[k];
      const T right = tile.position(k) == tile.length - 1 ? T() : upper[k];
      const T pivot = multiply_add(left, last.after, diagonal[k]);
      weak = weak.then(examine(left, diagonal[k], right, pivot, doubt), doubt);
      const Unknown<T> scaled = {multiply_add(-left, last.constant, b[k]), -left * last.before,
                                 -right};
      x[k] = last = scaled * inverse(pivot);
    }
    Unknown<T> first = last;
    SINTER_UNROLL for (int k = items - 2; k >= 0; --k) first = x[k].with_after(first);
    return {first, last, weak};
  }

  SINTER_FN void finish(typename Summary::Ends ends, bool& doubt) const {
    Chunk<T, items> solution;
    T next = ends.after;
    SINTER_UNROLL for (int k = items - 1; k >= 0; --k) {
      solution[k] = next = x[k].at(ends.before, next);
    }
    doubt |= !isfinite(next);  // Any later one that is not finite reaches the first.
    tile.store(system.x, solution);
  }

 private:
  static SINTER_FN WeakRuns examine(T lower, T diagonal, T upper, T pivot, bool& doubt) {
    using Margin = Margins<T>;
    const auto own = modulus(diagonal), others = modulus(lower) + modulus(upper);
    doubt |= !((own * (1 + Margin::rounding) >= others) & (size_of(pivot) > own * Margin::noise) &
               (own > 1 / Margin::range) & (own < Margin::range));
    const bool is_weak = own * (1 - Margin::rounding) <= others;
    return {bool(is_weak & (size_of(lower) == 0)), bool(is_weak & (size_of(upper) == 0)), is_weak};
  }
};

// What is kept of each tile of lines that take several.
template <class T>
struct Level {
  Partition<T>* summaries;
  typename Partition<T>::Ends* ends;
};

// In place of rows, a thread has a whole tile of the level below.
template <class T, class Tile>
struct TileBelow {
  using Summary = Partition<T>;

  const Tile& tile;
  Level<T> below;

  SINTER_FN bool exists() const { return tile.has_line() && tile.position(0) < tile.length; }
  SINTER_FN i64 place() const { return i64(tile.position(0)) * tile.lines + tile.line(); }

  SINTER_FN Summary summarise(bool& /*doubt*/) const {
    return exists() ? below.summaries[place()] : Summary{};
  }
  SINTER_FN void finish(typename Summary::Ends ends, bool& /*doubt*/) const {
    if (exists()) below.ends[place()] = ends;
  }
};

// The first kernel starts with this.
template <class Tile>
SINTER_FN void presume_solvable(const Tile& tile, bool* doubts, bool* is_solvable) {
  if (tile.number != 0 || Tile::part() != 0 || !tile.has_line()) return;
  doubts[tile.line()] = false;
  if (tile.line() == 0) *is_solvable = true;
}

// `solve_tile` does the same sums again, so the doubts are left to that.
template <class T, class Tile, class Stretch>
SINTER_FN void summarise_tile(const Tile& tile, Stretch own, Level<T> level) {
  bool doubt = false;
  Tree<Tile, Partition<T>> tree = {tile};
  const Partition<T> whole = tree.up(own.summarise(doubt), doubt);
  if (tree.is_root() && tile.has_line())
    level.summaries[i64(tile.number) * tile.lines + tile.line()] = whole;
}

// The level is null if the tile has whole lines.
template <class T, class Tile, class Stretch>
SINTER_FN void solve_tile(const Tile& tile, Stretch own, Level<T> level, bool* doubts) {
  bool doubt = false;
  Tree<Tile, Partition<T>> tree = {tile};
  typename Partition<T>::Ends ends = {};
  if (level.ends && tree.is_root() && tile.has_line())
    ends = level.ends[i64(tile.number) * tile.lines + tile.line()];
  tree.up(own.summarise(doubt), doubt);
  own.finish(tree.down(ends, doubt), doubt);
  if (doubt && tile.has_line()) doubts[tile.line()] = true;
}

}  // namespace sinter::scalar::recurrence
