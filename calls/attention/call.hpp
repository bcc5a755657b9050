#pragma once

#include "calls/vocabulary.hpp"

namespace sinter::calls {

/// What a call of attention is told, besides its operands.
struct AttentionSettings {
  double scale = 1;
  bool causal = false;
  /// Then it follows `v`, as `(batch or 1, heads or 1, queries or 1, keys)`. One of bool says which
  /// keys are seen, and one of `q`'s dtype is added to the scaled scores.
  bool has_mask = false;
  bool has_key_lengths = false;  ///< Then they come last, as int64 from 0 to the number of keys.
  /// It stands for products and a softmax that were written out. So a query that sees no key gets
  /// NaN, and so does each that a hidden value which is not finite would have spoilt.
  bool is_by_hand = false;
  /// A second result is each query's `logsumexp` of its scores, for the backward pass.
  bool gives_totals = false;
};

/// Of `q (batch, heads, queries, width)`, `k (batch, key heads, keys, width)` and `v` likewise. The
/// result is `(batch, queries, heads, width of v)`, so that merging the heads copies nothing.
struct Attention final : CallWithRoutines {
  explicit Attention(AttentionSettings with) : settings(with) {}

  std::string_view name() const override { return "attention"; }
  Types results(const Types& operands) const override;
  void write_key(KeyWriter& key) const override;
  std::vector<const Routine*> routines() const override;
  std::optional<std::vector<Array>> decompose(const std::vector<Array>& operands) const override;
  bool allows_padding(const Types& operands, std::span<const graph::AxisSet> padded) const override;

  AttentionSettings settings;
};

}  // namespace sinter::calls
