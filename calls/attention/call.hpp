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

  /// The place of the key lengths among the operands, and how many of those there are.
  std::size_t place_of_lengths() const { return has_mask ? 4 : 3; }
  std::size_t operand_count() const { return place_of_lengths() + (has_key_lengths ? 1 : 0); }

  void write_key(KeyWriter& key) const {
    key.put(scale, causal, has_mask, has_key_lengths, is_by_hand, gives_totals);
  }
};

/// The extents of `q`, `k` and `v`.
struct AttentionExtents {
  AttentionExtents(const Shape& q, const Shape& v)
      : batch(q[0]),
        heads(q[1]),
        queries(q[2]),
        width(q[3]),
        key_heads(v[1]),
        keys(v[2]),
        value_width(v[3]) {}
  explicit AttentionExtents(const CallSite& site)
      : AttentionExtents(site.operand(0).shape, site.operand(2).shape) {}

  /// How many heads share each key head.
  std::int64_t group() const { return heads / key_heads; }

  /// Whether a mask, a length or causality may hide every key from some query.
  bool may_hide_all(const AttentionSettings& settings) const {
    return settings.has_mask || settings.has_key_lengths || (settings.causal && queries > keys);
  }

  std::int64_t batch, heads, queries, width, key_heads, keys, value_width;
};

/// One line for `explain()`.
std::string describe(const AttentionSettings& settings, const AttentionExtents& extents);

/// Of `q (batch, heads, queries, width)`, `k (batch, key heads, keys, width)` and `v` likewise. The
/// result is `(batch, queries, heads, width of v)`, so that merging the heads copies nothing.
struct Attention final : CallWithRoutines {
  explicit Attention(AttentionSettings with) : settings(with) {}

  std::string_view name() const override { return "attention"; }
  Types results(const Types& operands) const override;
  void write_key(KeyWriter& key) const override { settings.write_key(key); }
  std::vector<const Routine*> routines() const override;
  std::optional<std::vector<Array>> decompose(const std::vector<Array>& operands) const override;
  bool allows_padding(const Types& operands, std::span<const graph::AxisSet> padded) const override;
  std::optional<Cotangents> vjp(const Adjoint& at) const override;
  std::optional<std::vector<Array>> vmap(const std::vector<Array>& operands,
                                         const std::vector<bool>& is_mapped) const override;

  AttentionSettings settings;
};

/// The gradients of `q`, `k` and `v`, each as `(batch, length, heads, width)`. The operands are
/// those of `Attention`, the cotangent of its result, and then both its results, which only spare a
/// routine some work. Past the key lengths `k` and `v` must be finite, and their gradients may hold
/// anything.
struct AttentionGradient final : CallWithRoutines {
  explicit AttentionGradient(AttentionSettings with) : settings(with) {}

  std::string_view name() const override { return "attention_gradient"; }
  Types results(const Types& operands) const override;
  void write_key(KeyWriter& key) const override { settings.write_key(key); }
  std::vector<const Routine*> routines() const override;
  std::optional<std::vector<Array>> decompose(const std::vector<Array>& operands) const override;
  std::optional<std::vector<Array>> vmap(const std::vector<Array>& operands,
                                         const std::vector<bool>& is_mapped) const override;

  AttentionSettings settings;
};

extern const Routine& attention_on_cudnn;
extern const Routine& attention_on_openblas;

}  // namespace sinter::calls
