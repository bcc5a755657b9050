// Bounds checks and atomic writes.

namespace sinter::scalar {

SINTER_FN bool within(i32 index, i32 extent) { return u32(index) < u32(extent); }
SINTER_FN bool within(i64 index, i64 extent) { return u64(index) < u64(extent); }

// Laid out as the host's FaultRecord.
struct Fault {
  u64 serial;
  i64 index;
};

SINTER_FN i64 check_index(i64 index, i64 extent, bool in_use, Fault* fault, u64 serial) {
  const i64 from_front = index < 0 ? index + extent : index;
  if (within(from_front, extent)) return from_front;
  if (in_use) *fault = {serial, index};
  return 0;
}

template <int bytes>
struct AtomicWord {
  using type = u32;
};
template <>
struct AtomicWord<8> {
  using type = u64;
};

// Replaces `*target` with `change(*target)`, whatever other threads are doing to it.
template <class T, class Change>
SINTER_FN void change_atomically(T* target, u32* locks, Change change) {
  const u64 address = u64(target);
  if constexpr (sizeof(T) == 16) {
    u32* lock = locks + address / 16 % 4096;
    while (atomicCAS(lock, 0, 1) != 0) __nanosleep(64);
    __threadfence();
    volatile f64* parts = &target->re;
    const T changed = change(T{parts[0], parts[1]});
    parts[0] = changed.re;
    parts[1] = changed.im;
    __threadfence();
    atomicExch(lock, 0);
  } else {
    // An element narrower than a word is swapped together with its neighbours.
    using Word = typename AtomicWord<sizeof(T)>::type;
    Word* word = reinterpret_cast<Word*>(address / sizeof(Word) * sizeof(Word));
    const int shift = address % sizeof(Word) * 8;
    const Word mask = ~Word(0) >> (8 * (sizeof(Word) - sizeof(T)));
    for (Word seen = *const_cast<volatile Word*>(word);;) {
      const T changed = change(bit_cast<T>((seen >> shift) & mask));
      Word bits = 0;
      memcpy(&bits, &changed, sizeof(T));
      const Word wanted = (seen & ~(mask << shift)) | (bits << shift);
      if (wanted == seen) return;
      const Word found = atomicCAS(word, seen, wanted);
      if (found == seen) return;
      seen = found;
    }
  }
}

SINTER_FN u32 first_lanes(i64 count) { return count >= 32 ? 0xffffffffU : (1U << count) - 1; }

// Every block calls this for every write, and applies those to its own elements lane by lane.
template <class T, class Change>
SINTER_FN void change_in_order(T* target, u32 warp, Change change) {
  const bool owned = u32(u64(target) / sizeof(T)) % gridDim.x == blockIdx.x;
  for (u32 waiting = __ballot_sync(warp, owned); waiting != 0; waiting &= waiting - 1) {
    if (threadIdx.x + 1 == __ffs(waiting)) *target = change(*target);
    __syncwarp(warp);
  }
}

template <class T>
SINTER_FN void add_atomically(T* target, u32* locks, T x) {
  if constexpr (is_complex<T>) {
    add_atomically(&target->re, locks, x.re);
    add_atomically(&target->im, locks, x.im);
  } else if constexpr (is_half<T>) {
    change_atomically(target, locks, [=](T old) { return cast<T>(widen(old) + widen(x)); });
  } else if constexpr (sizeof(T) < 4) {
    change_atomically(target, locks, [=](T old) { return add(old, x); });
  } else if (is_same<T, f32> && abs(x) < T(0x1p-100)) {
    // The hardware's atomic flushes subnormals, which matters only beside so small a term.
    change_atomically(target, locks, [=](T old) { return add(old, x); });
  } else {
    atomicAdd(reinterpret_cast<decltype(wrapping(x))*>(target), wrapping(x));
  }
}

// `add_pairs`, whose rounding error follows from the value that the first atomic found.
template <class T>
SINTER_FN void add_pairs_atomically(Complex<T>* target, u32*, Complex<T> x) {
  const T error = add_pairs(Complex<T>{atomicAdd(&target->re, x.re), 0}, x).im;
  if (error != 0) atomicAdd(&target->im, error);
}

}  // namespace sinter::scalar
