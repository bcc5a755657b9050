#include "calls/attention/call.hpp"

#include <sinter/linalg.hpp>
#include <sinter/manipulation.hpp>
#include <sinter/reduction.hpp>

#include "calls/attention/split_keys.hpp"
#include "ops/core/lookup.hpp"
#include "ops/core/precision.hpp"

namespace sinter::calls {

Types Attention::results(const Types& operands) const {
  const auto& [dtype, q] = operands[0];
  Types types{{dtype, {q[0], q[2], q[1], operands[2].shape[3]}}};
  if (settings.gives_totals) types.push_back({graph::compute_dtype(dtype), {q[0], q[1], q[2]}});
  return types;
}

void Attention::write_key(KeyWriter& key) const {
  const auto& [scale, causal, has_mask, has_key_lengths, is_by_hand, gives_totals] = settings;
  key.put(scale, causal, has_mask, has_key_lengths, is_by_hand, gives_totals);
}

std::vector<const Routine*> Attention::routines() const { return {&attention_by_split_keys}; }

// The formula for a few queries never asks how many keys there are, unless it must find the last.
bool Attention::allows_padding(const Types& operands,
                               std::span<const graph::AxisSet> padded) const {
  constexpr std::int64_t most_queries = 16;
  const graph::AxisSet keys(1 << 2);
  return padded[0].none() && padded[1] == keys && padded[2] == keys &&
         operands[0].shape[2] <= most_queries && !settings.has_key_lengths &&
         !settings.gives_totals && !settings.causal;
}

std::optional<std::vector<Array>> Attention::decompose(const std::vector<Array>& operands) const {
  const Array q = ops::widened(operands[0]), k = ops::widened(operands[1]);
  Array v = ops::widened(operands[2]);
  const std::int64_t batch = q.shape(0), heads = q.shape(1), queries = q.shape(2);
  const std::int64_t key_heads = k.shape(1), keys = k.shape(2), rows = heads / key_heads * queries;
  const Device device = q.device();
  if (keys == 0) {
    std::vector all{ops::fill({batch, queries, heads, v.shape(3)}, 0, operands[0].dtype(), device)};
    if (settings.gives_totals)
      all.push_back(ops::fill({batch, heads, queries}, -ops::infinity, q.dtype(), device));
    return all;
  }
  Array scores =
      reshape(matmul(reshape(q, {batch, key_heads, rows, q.shape(3)}), swapaxes(k, 2, 3)),
              {batch, heads, queries, keys}) *
      settings.scale;
  if (settings.has_mask) {
    const Array& mask = operands[3];
    scores = mask.dtype() == bool_ ? where(mask, scores, -ops::infinity) : scores + mask;
  }
  const Array key = ops::positions_up_to(keys, device);
  Array end = ops::constant(keys, int64, device);
  if (settings.has_key_lengths) {
    end = reshape(operands.back(), {batch, 1, 1, 1});
    v = where(expand_dims(key, 1) < end, v, 0);
  }
  if (settings.causal)
    end = end + expand_dims(ops::positions_up_to(queries, device), 1) - (queries - 1);
  if (settings.causal || settings.has_key_lengths)
    scores = where(key < end, scores, -ops::infinity);
  const Array top = max(scores, -1, {.keepdims = true});
  const Array weights = exp(scores - top), total = sum(weights, -1, {.keepdims = true});
  Array mixed = reshape(matmul(reshape(weights / total, {batch, key_heads, rows, keys}), v),
                        {batch, heads, queries, v.shape(3)});
  const Array sees_nothing = top == -ops::infinity;
  if (!settings.is_by_hand) mixed = where(sees_nothing, 0, mixed);
  std::vector all{swapaxes(mixed.astype(operands[0].dtype()), 1, 2)};
  if (settings.gives_totals) all.push_back(squeeze(where(sees_nothing, top, top + log(total)), -1));
  return all;
}

}  // namespace sinter::calls
