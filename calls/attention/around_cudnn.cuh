// What precedes cuDNN's attention, to put masks and lengths in its terms, and what follows it, to
// mend the few rows that it may have got wrong.

namespace sinter::scalar {

// The rows of an array of shape `(batch, heads, rows, columns)`.
template <class T>
struct HeadRows {
  T* first;
  i64 sequence_stride, head_stride, row_stride;

  SINTER_FN T* at(i64 sequence, i64 head, i64 row) const {
    return first + sequence * sequence_stride + head * head_stride + row * row_stride;
  }
};

SINTER_FN i64 thread_in_grid() { return i64(blockIdx.x) * blockDim.x + threadIdx.x; }

// Each thread writes a vector. A row is padded to a whole number of them.
template <class Mask, class T>
SINTER_FN void write_bias(HeadRows<Mask> mask, i64 key_stride, i32 keys, Divisor<i32> vectors,
                          Divisor<i32> rows, Divisor<i32> heads, i32 count, T* bias) {
  if (thread_in_grid() >= count) return;
  i32 rest = i32(thread_in_grid());
  const i32 first = take_digit(rest, vectors) * 8, row = take_digit(rest, rows);
  const i32 head = take_digit(rest, heads);
  const Mask* from = mask.at(rest, head, row);
  Chunk<T, 8> values;
  SINTER_UNROLL for (int l = 0; l < 8; ++l) {
    const Mask given = from[minimum(first + l, keys - 1) * key_stride];
    if constexpr (is_same<Mask, bool>) {
      values[l] = cast<T>(given ? 0 : -infinity<f32>());
    } else {
      values[l] = given;
    }
  }
  store_vector(bias + thread_in_grid() * 8, values);
}

// cuDNN's totals show most of its faults. It adds the mask, which hides no NaN; overflows on huge
// scores; gives zeros where a softmax gives NaN; reads values past the key lengths; and writes
// nothing for a sequence with no keys. Each lane looks at one query, and the warp mends it.
template <class T, bool is_causal, bool mask_hides, bool is_by_hand>
struct AttentionRepair {
  static constexpr u32 warp = 0xffffffffU;
  static constexpr int most_columns = 256 / 32;  // Of a lane.

  HeadRows<T> q, k, v, y, bias;
  HeadRows<f32> totals;
  const i32* lengths;  // This and the bias may be null.
  i32 batch, heads, group, queries, keys, width, value_width;
  f32 scale;
  i32 sequence = 0, head = 0, lane = 0;

  SINTER_FN void run() {
    const i32 warps = (queries + 31) / 32, place = i32(thread_in_grid() / 32);
    sequence = place / warps / heads;
    head = place / warps % heads;
    lane = i32(threadIdx.x % 32);
    if (sequence >= batch) return;
    if (lengths) keys = lengths[sequence];

    // Faults come in runs of queries, which this deals out to all the warps of the head.
    const i32 query = lane * warps + place % warps;
    const bool is_doubtful = query < queries && !settle(query);
    for (u32 rest = __ballot_sync(warp, is_doubtful); rest != 0; rest &= rest - 1)
      compute_again(__shfl_sync(warp, query, __ffs(int(rest)) - 1));
    if constexpr (is_by_hand && is_causal) spread_hidden_values(query);
  }

 private:
  SINTER_FN i32 keys_seen_by(i32 query) const {
    return is_causal ? keys - (queries - 1 - query) : keys;
  }

  // Fills in a query that sees nothing. Returns false if it must be computed again.
  SINTER_FN bool settle(i32 query) const {
    T* const results = y.at(sequence, head, query);
    f32& total = *totals.at(sequence, head, query);
    if (keys_seen_by(query) <= 0 || (total == -infinity<f32>() && (mask_hides || !bias.first))) {
      Chunk<T, 8> filling;
      for (int l = 0; l < 8; ++l) filling[l] = cast<T>(is_by_hand ? not_a_number<f32>() : 0);
      for (i32 column = 0; column < value_width; column += 8)
        store_vector(results + column, filling);
      total = -infinity<f32>();
      return true;
    }
    bool is_sound = fabs(total) < f32(0x1p24);
    for (i32 column = 0; lengths && column < value_width; column += 8) {
      const auto values = load_vector<8>(results + column);
      SINTER_UNROLL for (int l = 0; l < 8; ++l) is_sound &= isfinite(cast<f32>(values[l]));
    }
    return is_sound;
  }

  SINTER_FN f32 product(i32 query, i32 key) const {
    f32 sum = 0;
    for (i32 column = 0; column < width; column += 8) {
      const auto a = load_vector<8>(q.at(sequence, head, query) + column);
      const auto b = load_vector<8>(k.at(sequence, head / group, key) + column);
      SINTER_UNROLL for (int l = 0; l < 8; ++l) {
        sum = multiply_add(cast<f32>(a[l]), cast<f32>(b[l]), sum);
      }
    }
    return sum;
  }

  // Each lane scores one key of 32, and then sums its own columns of all their values.
  SINTER_FN void compute_again(i32 query) const {
    const f32 hidden = -infinity<f32>();
    const i32 end = keys_seen_by(query);
    f32 top = hidden, total = 0, sums[most_columns] = {};
    for (i32 first = 0; first < end; first += 32) {
      const i32 key = first + lane;
      const f32 added =
          key < end && bias.first ? cast<f32>(bias.at(sequence, head, query)[key]) : 0;
      const bool is_seen = key < end && !(mask_hides && added == hidden);
      const f32 score = is_seen ? product(query, key) * scale + added : hidden;
      const f32 next =
          Team<1, 32>::all(score > top ? score : top, [](f32 a, f32 b) { return a > b ? a : b; });
      const f32 shift = next == hidden ? 0 : next;
      const f32 weight = exp(score - shift), shrink = exp(top - shift);
      top = next;
      total = total * shrink + Team<1, 32>::all(weight, [](f32 a, f32 b) { return a + b; });
      SINTER_UNROLL for (int c = 0; c < most_columns; ++c) sums[c] *= shrink;
      for (u32 rest = __ballot_sync(warp, is_by_hand ? key < end : is_seen); rest != 0;
           rest &= rest - 1) {
        const int from = __ffs(int(rest)) - 1;
        const f32 share = __shfl_sync(warp, weight, from);
        const T* const values = v.at(sequence, head / group, first + from);
        SINTER_UNROLL for (int c = 0; c < most_columns; ++c) {
          if (c * 32 + lane < value_width) sums[c] += share * cast<f32>(values[c * 32 + lane]);
        }
      }
    }
    SINTER_UNROLL for (int c = 0; c < most_columns; ++c) {
      if (c * 32 + lane < value_width) {
        y.at(sequence, head, query)[c * 32 + lane] =
            cast<T>(total == 0 && !is_by_hand ? 0 : sums[c] / total);
      }
    }
    if (lane == 0) *totals.at(sequence, head, query) = top + log(total);
  }

  // A whole product multiplies hidden values by zero. The last query sees every key, so its result,
  // mended or not, shows which columns may have one that is not finite.
  SINTER_FN void spread_hidden_values(i32 query) const {
    __syncwarp();
    const T* const last = y.at(sequence, head, queries - 1);
    for (i32 first = 0; first < value_width; first += 32) {
      const bool is_spoilt = first + lane < value_width && !isfinite(cast<f32>(last[first + lane]));
      for (u32 rest = __ballot_sync(warp, is_spoilt); rest != 0; rest &= rest - 1) {
        const i32 column = first + __ffs(int(rest)) - 1;
        if (last_not_finite(column) >= keys_seen_by(query) && query < queries)
          y.at(sequence, head, query)[column] = cast<T>(not_a_number<f32>());
      }
    }
  }

  // The last key at which that column of `v` is not finite, or -1.
  SINTER_FN i32 last_not_finite(i32 column) const {
    for (i32 last = keys - 1; last >= 0; last -= 32) {
      const i32 key = last - lane;
      const u32 found = __ballot_sync(
          warp, key >= 0 && !isfinite(cast<f32>(v.at(sequence, head / group, key)[column])));
      if (found != 0) return last - (__ffs(int(found)) - 1);
    }
    return -1;
  }
};

}  // namespace sinter::scalar
