// Neighbouring random elements, which share the blocks of bits that they come from.

namespace sinter::scalar {

// `first` is a multiple of `alignment`, and may be negative in a chunk that starts before its line.
template <class T, int lanes, int alignment, class Position>
SINTER_FN Chunk<T, lanes> draw_chunk(u64 key, u64 stream, Position first) {
  constexpr int in_block = sizeof(RandomBlock) / sizeof(T);
  constexpr int block_bits = in_block == 4 ? 2 : 1;
  constexpr int drawn = (2 * in_block - alignment + lanes - 1) / in_block * in_block;
  T all[drawn];
  SINTER_UNROLL for (int start = 0; start < drawn; start += in_block) {
    const auto counter = wrapping(Position((first >> block_bits) + start / in_block));
    const RandomBlock block = philox(key, stream, counter);
    SINTER_UNROLL for (int l = 0; l < in_block; ++l) all[start + l] = block.element<T>(l);
  }
  // Registers cannot be indexed, so they shift by each bit of the misalignment in turn.
  SINTER_UNROLL for (int shift = alignment; shift < in_block; shift *= 2) {
    SINTER_UNROLL for (int l = 0; l + shift < drawn; ++l) {
      all[l] = first & shift ? all[l + shift] : all[l];
    }
  }
  Chunk<T, lanes> chunk;
  SINTER_UNROLL for (int l = 0; l < lanes; ++l) chunk[l] = all[l];
  return chunk;
}

}  // namespace sinter::scalar
