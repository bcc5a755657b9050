// The layers of a transformer that look along a sequence.
#pragma once

#include <optional>

#include <sinter/array.hpp>

#pragma GCC visibility push(default)
namespace sinter::nn {

/// Options of `attention`.
struct AttentionOptions {
  std::optional<double> scale = {};  ///< Of the scores. By default, `1 / sqrt(width)`.
  bool causal = false;  ///< The last query sees all the keys, and each one before it one fewer.
  /// True where a query sees a key. It broadcasts to `(batch, heads, queries, keys)`.
  std::optional<Array> mask = {};
  /// Integers of shape `(batch,)`: how many keys each sequence has. Later ones are not read.
  std::optional<Array> key_lengths = {};
};

/// `softmax(q × kᵀ * scale) × v` for arrays of shape `(batch, heads, length, width)`, without
/// storing the scores. `k` and `v` may have fewer heads. A query that sees no key gets zeros.
Array attention(const Array& q, const Array& k, const Array& v,
                const AttentionOptions& options = {});

/// Options of `rope`.
struct RopeOptions {
  double base = 10000;       ///< Pair `i` turns by `position * base ** (-2 * i / width)`.
  bool interleaved = false;  ///< Pairs are neighbours, and not `width / 2` apart.
};

/// Rotary position embedding of `x`, of shape `(…, length, width)`, at integer `positions` of shape
/// `(length,)`.
Array rope(const Array& x, const Array& positions, RopeOptions options = {});

}  // namespace sinter::nn
#pragma GCC visibility pop
