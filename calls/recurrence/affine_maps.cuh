// A linear scan in parallel. A stretch of a line maps the result before it to its own last one, and
// such maps compose. That regroups the arithmetic, so wherever it overflows or cancels as the plain
// loop might not, it raises a `doubt`, and the plain loop is run instead.

namespace sinter::scalar::recurrence {

SINTER_FN f64 in_double(f64 x) { return x; }
template <class T>
SINTER_FN c128 in_double(Complex<T> z) {
  return {z.re, z.im};
}

// `term + offset`, where `term` is what a stretch has made of `y`.
template <class Number>
SINTER_FN Number checked_sum(Number y, Number term, Number offset, bool& doubt) {
  constexpr f64 most_cancelled = 256;
  const Number sum = term + offset;
  const f64 least = size_of(term) / most_cancelled;
  const bool is_sound = isfinite(sum) & ((size_of(y) >= least) | (size_of(sum) >= least));
  doubt |= !is_sound & !isnan(y) & !isnan(offset);
  return sum;
}

// A product of factors of type `T`. That of integers may wrap, as the results do.
template <class T, int precision = !rounds<T>     ? 0
                                   : is_single<T> ? 1
                                                  : 2>
struct Gain {
  using Number = T;
  T product;

  static SINTER_FN Gain of(T factor) { return {factor}; }
  SINTER_FN Gain operator*(Gain other) const { return {multiply(product, other.product)}; }
  SINTER_FN T apply(T y, T offset, bool& /*doubt*/) const { return advance(product, y, offset); }
};

// In double precision, because a factor that repeats would repeat its rounding errors too. Where
// even that underflows, the plain loop has lost all trace of `y` as well.
template <class T>
struct Gain<T, 1> {
  using Number = decltype(in_double(T()));
  Number product;

  static SINTER_FN Gain of(T factor) { return {in_double(factor)}; }
  SINTER_FN Gain operator*(Gain other) const { return {product * other.product}; }
  SINTER_FN Number apply(Number y, Number offset, bool& doubt) const {
    return checked_sum(y, size_of(y) == 0 ? y : product * y, offset, doubt);
  }
};

// `digits * 2^twos`, which neither overflows nor underflows.
template <class T>
struct Gain<T, 2> {
  using Number = T;
  T digits;
  i64 twos;

  static SINTER_FN Gain of(T factor) {
    const int biased = int(bit_cast<u64>(size_of(factor)) >> 52 & 0x7ff);
    const int power = minimum(biased, 2045) - 1023;
    return {doubled(factor, -power), power};
  }
  SINTER_FN Gain operator*(Gain other) const {
    const Gain product = of(digits * other.digits);
    return {product.digits, product.twos + twos + other.twos};
  }
  SINTER_FN T apply(T y, T offset, bool& doubt) const {
    // Three steps reach from one end of the range to the other.
    const int all = int(maximum(minimum(twos, 3000LL), -3000LL)), third = all / 3;
    const T term = doubled(doubled(doubled(y, third), third) * digits, all - 2 * third);
    return checked_sum(y, term, offset, doubt);
  }

 private:
  // For a `count` from −1022 to 1023. Unlike `ldexp`, it has no branch.
  static SINTER_FN T doubled(T x, int count) {
    const f64 factor = bit_cast<f64>(u64(count + 1023) << 52);
    if constexpr (is_complex<T>) {
      return scale(x, factor);
    } else {
      return x * factor;
    }
  }
};

// `y -> gain * y + offset`, as the summary of a `Tree`.
template <class T>
struct Affine {
  using Ends = typename Gain<T>::Number;  // The result before the stretch.
  using Junction = Affine;                // The map of the first half.

  Gain<T> gain;
  Ends offset;

  static SINTER_FN Affine identity() { return {Gain<T>::of(cast<T>(1)), Ends()}; }
  SINTER_FN Ends apply(Ends y, bool& doubt) const { return gain.apply(y, offset, doubt); }
  SINTER_FN Affine then(Affine next, bool& doubt) const {
    return {gain * next.gain, next.apply(offset, doubt)};
  }

  static SINTER_FN Affine join(Affine left, Affine right, Junction& junction, bool& doubt) {
    junction = left;
    return left.then(right, doubt);
  }
  static SINTER_FN void split(Junction junction, Ends before, Ends& left, Ends& right,
                              bool& doubt) {
    left = before;
    right = junction.apply(before, doubt);
  }
};

// One thread's elements.
template <class T, int items>
struct Stretch {
  Chunk<T, items> a, b;

  template <class Tile, class A, class B>
  SINTER_FN Stretch(const Tile& tile, A all_a, B all_b) {
    const auto some_a = tile.fetch(all_a);
    const auto some_b = tile.fetch(all_b);
    // A factor that repeats takes one register, if it is its own padding.
    a = tile.deal(all_a, some_a, A::is_level ? cast<T>(some_a[0]) : cast<T>(1));
    b = tile.deal(all_b, some_b, T());
  }

  SINTER_FN Chunk<T, items> results(T y) const {
    Chunk<T, items> all;
    SINTER_UNROLL for (int k = 0; k < items; ++k) all[k] = y = advance(a[k], y, b[k]);
    return all;
  }

  // Only a NaN that was given excuses a result that is not finite.
  SINTER_FN T last(T before, bool& doubt) const {
    const T y = results(before)[items - 1];
    if constexpr (rounds<T>) {
      if (!isfinite(y) && !isnan(before)) {
        bool has_nan = false;
        SINTER_UNROLL for (int k = 0; k < items; ++k) has_nan |= isnan(a[k]) | isnan(b[k]);
        doubt |= !has_nan;
      }
    }
    return y;
  }

  SINTER_FN Affine<T> map(bool& doubt) const {
    Gain<T> gain = Gain<T>::of(a[0]);
    SINTER_UNROLL for (int k = 1; k < items; ++k) gain = gain * Gain<T>::of(a[k]);
    return {gain, cast<typename Affine<T>::Ends>(last(T(), doubt))};
  }
};

// The result before this thread's elements, by the plain loop: the parts of a line take turns.
template <class T, class Tile>
SINTER_FN T before_in_turn(const Tile& tile, const Stretch<T, Tile::items>& own, T carry) {
  if constexpr (Tile::parts == 1) return carry;
  T* const lasts = tile.template room_for<T, Tile::width * Tile::parts>();
  const auto before = [&] { return Tile::part() == 0 ? carry : lasts[threadIdx.x - Tile::width]; };
  __syncthreads();
  SINTER_NO_UNROLL for (int part = 0; part < Tile::parts - 1; ++part) {
    if (part == Tile::part()) lasts[threadIdx.x] = own.results(before())[Tile::items - 1];
    __syncthreads();
  }
  return before();
}

// The same, by composing maps unless there is a doubt.
template <class T, class Tile>
SINTER_FN T before_by_maps(const Tile& tile, const Stretch<T, Tile::items>& own, T carry) {
  bool doubt = false;
  Tree<Tile, Affine<T>> tree = {tile};
  tree.up(own.map(doubt), doubt);
  const T before = cast<T>(tree.down(cast<typename Affine<T>::Ends>(carry), doubt));
  own.last(before, doubt);
  return rounds<T> && __syncthreads_or(doubt) ? before_in_turn(tile, own, carry) : before;
}

// A block goes along its lines, a tile at a time.
template <class T, bool is_one_tile, bool takes_turns, class Tile, class A, class B, class Y>
SINTER_FN void scan_lines(Tile tile, A a, B b, Y y) {
  SINTER_NO_UNROLL for (T carry = T();; ++tile.number) {
    const Stretch<T, Tile::items> own(tile, a, b);
    const auto results = own.results(takes_turns ? before_in_turn(tile, own, carry)
                                                 : before_by_maps(tile, own, carry));
    tile.store(y, results);
    if (is_one_tile || tile.is_last()) return;
    carry = tile.value_in(Tile::parts - 1, results[Tile::items - 1]);
  }
}

}  // namespace sinter::scalar::recurrence
