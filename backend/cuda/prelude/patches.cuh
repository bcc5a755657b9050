// For kernels that take several steps of a loop: a thread's patch of a tile, and its borders.

namespace sinter::scalar {

template <class Index>
SINTER_FN Index modulo(Index index, Index extent) {
  const Index rest = index % extent;
  return rest < 0 ? rest + extent : rest;
}

// The same for an index in `[0, 2 * extent)`.
template <class Index>
SINTER_FN Index around(Index index, Index extent) {
  return index < extent ? index : index - extent;
}

// A bit for each point of a patch, in row-major order.
template <class Mask, int rows, int lanes, class HasRow, class HasLane>
SINTER_FN Mask mask_of(HasRow has_row, HasLane has_lane) {
  Mask row = 0, all = 0;
  SINTER_UNROLL for (int l = 0; l < lanes; ++l) row |= Mask(has_lane(l)) << l;
  SINTER_UNROLL for (int r = 0; r < rows; ++r) all |= has_row(r) ? row << r * lanes : 0;
  return all;
}

template <class Mask>
SINTER_FN bool has_bit(Mask mask, int bit) {
  return (u32(mask >> (bit & 32)) & 1U << (bit & 31)) != 0;
}

// Keeps the compiler from working out before a loop all that follows from `word`, which would take
// a register for each point.
template <class Word>
SINTER_FN void hide(Word& word) {
#ifdef __CUDA_ARCH__
  if constexpr (sizeof(Word) == 4) asm volatile("" : "+r"(word));
  if constexpr (sizeof(Word) == 8) asm volatile("" : "+l"(word));
#endif
}

// `value` as the thread `by` lanes on has it. Past either end of the warp it is the thread's own.
template <class T>
SINTER_FN T from_neighbour(T value, int by) {
  u32 words[(sizeof(T) + 3) / 4] = {};
  memcpy(words, &value, sizeof(T));
  SINTER_UNROLL for (u32& word : words) {
    word = by < 0 ? __shfl_up_sync(~0U, word, -by) : __shfl_down_sync(~0U, word, by);
  }
  memcpy(&value, words, sizeof(T));
  return value;
}

// `rows` by `lanes` points, with room around them for those of the neighbours. Every index is known
// once loops are unrolled, so it all stays in registers, and what is never read takes none.
template <class T, int rows, int lanes, int row_room, int lane_room>
struct Patch {
  T cells[rows + 2 * row_room][lanes + 2 * lane_room];

  SINTER_FN T& operator()(int r, int l) { return cells[r + row_room][l + lane_room]; }

  template <int width>
  SINTER_FN void set_vector(int r, int l, Vector<T, width> vector) {
    SINTER_UNROLL for (int i = 0; i < width; ++i) (*this)(r, l + i) = vector[i];
  }

  template <int width>
  SINTER_FN Chunk<T, width> chunk(int r, int l) {
    Chunk<T, width> taken;
    SINTER_UNROLL for (int i = 0; i < width; ++i) taken[i] = (*this)(r, l + i);
    return taken;
  }

  // Leaves in shared memory the rows that the next warp reads `above` its own, and the one before
  // reads `below`.
  template <int above, int below, int threads>
  SINTER_FN void offer_rows(u8* shared) {
    T* const slots = reinterpret_cast<T*>(shared) + threadIdx.x;
    SINTER_UNROLL for (int r = -above; r < below; ++r) {
      SINTER_UNROLL for (int l = 0; l < lanes; ++l) {
        slots[((r + above) * lanes + l) * threads] = (*this)(r < 0 ? rows + r : r, l);
      }
    }
  }

  // The first and last warps get their own rows back, which spoil only what is spoilt anyway.
  template <int above, int below, int threads>
  SINTER_FN void take_rows(const u8* shared) {
    const T* const slots = reinterpret_cast<const T*>(shared) + threadIdx.x;
    const T* const earlier = threadIdx.x < 32 ? slots : slots - 32;
    const T* const later = threadIdx.x + 32 < threads ? slots + 32 : slots;
    SINTER_UNROLL for (int r = -above; r < below; ++r) {
      SINTER_UNROLL for (int l = 0; l < lanes; ++l) {
        (*this)(r < 0 ? r : rows + r, l) =
            (r < 0 ? earlier : later)[((r + above) * lanes + l) * threads];
      }
    }
  }

  // Fetches the points up to `reach` lanes beside the rows that row `r` is the first to read, of
  // those from `low` to `high` rows away.
  template <int reach, int low, int high>
  SINTER_FN void take_lanes(int r) {
    SINTER_UNROLL for (int row = low; row <= high; ++row) {
      if (r > 0 && row < high) continue;
      SINTER_UNROLL for (int i = 0; i < (reach < 0 ? -reach : reach); ++i) {
        const int l = reach < 0 ? -1 - i : lanes + i;
        const int by = reach < 0 ? -1 - i / lanes : 1 + i / lanes;
        (*this)(r + row, l) = from_neighbour((*this)(r + row, l - by * lanes), by);
      }
    }
  }
};

}  // namespace sinter::scalar
