// Division of many elements by one number, with the same bits as dividing each.

namespace sinter::scalar {

// A product with the rounded reciprocal, corrected once by its remainder, is the rounded quotient.
// That holds while nothing overflows or underflows, which one branch checks for all the elements.
// `divisor(l)` is the same for every item.
template <int lanes, int items, class Divisor>
SINTER_FN void divide_all(Chunk<f32, lanes> (&chunks)[items], Divisor divisor) {
  bool in_range = true;
  f32 largest = 0;
  u32 least = ~0U;  // Of the magnitudes' bits less one, so that zeros do not count.
  SINTER_UNROLL for (int l = 0; l < lanes; ++l) {
    in_range &= (divisor(l) >= 0x1p-30F) & (divisor(l) <= 0x1p30F);
    SINTER_UNROLL for (int i = 0; i < items; ++i) {
      largest = ::fmaxf(largest, fabs(chunks[i][l]));
      least = minimum(least, bit_cast<u32>(chunks[i][l]) * 2 - 1);
    }
  }
  if (in_range & (largest <= 0x1p90F) & (least >= bit_cast<u32>(0x1p-90F) * 2)) {
    SINTER_UNROLL for (int l = 0; l < lanes; ++l) {
      const f32 inverse = 1 / divisor(l);
      SINTER_UNROLL for (int i = 0; i < items; ++i) {
        const f32 near = chunks[i][l] * inverse;
        const f32 excess = multiply_add(near, divisor(l), -chunks[i][l]);
        chunks[i][l] = multiply_add(excess, -inverse, near);
      }
    }
  } else {
    SINTER_UNROLL for (int l = 0; l < lanes; ++l) {
      SINTER_UNROLL for (int i = 0; i < items; ++i) chunks[i][l] /= divisor(l);
    }
  }
}

// The host works it out, with `reciprocal_of`.
struct Reciprocal {
  u64 multiplier;
  u32 shift;

  SINTER_FN u32 high_part(u32 n) const { return __umulhi(n, u32(multiplier)); }
  SINTER_FN u64 high_part(u64 n) const { return __umul64hi(n, multiplier); }
};

template <class T>
SINTER_FN T floor_divide(T a, T /*b*/, Reciprocal inverse) {
  using Word = decltype(wrapping(a));
  // Flipping the bits of a negative number, before and after, rounds its quotient down.
  const Word flip = is_negative(a) ? ~Word(0) : 0;
  const Word n = Word(a) ^ flip;
  const Word high = inverse.high_part(n);
  if constexpr (is_signed<T>) return T(((n + high) >> inverse.shift) ^ flip);
  const u32 first = minimum(inverse.shift, 1U);  // The sum could overflow without it.
  return T((high + ((n - high) >> first)) >> (inverse.shift - first));
}

template <class T>
SINTER_FN T remainder(T a, T b, Reciprocal inverse) {
  return subtract(a, multiply(floor_divide(a, b, inverse), b));
}

}  // namespace sinter::scalar
