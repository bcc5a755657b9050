#include "calls/attention/call.hpp"

#include "calls/attention/blocks.hpp"
#include "calls/attention/split_keys.hpp"

namespace sinter::calls {

std::string describe(const AttentionSettings& settings, const AttentionExtents& extents) {
  return fmt::format("{} x {} heads of {} queries and {} keys{}{}{}", extents.batch, extents.heads,
                     extents.queries, extents.keys, settings.causal ? ", causal" : "",
                     settings.has_mask ? ", masked" : "",
                     settings.has_key_lengths ? ", up to their lengths" : "");
}

Types Attention::results(const Types& operands) const {
  const auto& [dtype, q] = operands[0];
  Types types{{dtype, {q[0], q[2], q[1], operands[2].shape[3]}}};
  if (settings.gives_totals) types.push_back({graph::compute_dtype(dtype), {q[0], q[1], q[2]}});
  return types;
}

std::vector<const Routine*> Attention::routines() const {
  return {&attention_by_split_keys, &attention_on_cudnn, &attention_on_openblas};
}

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
  return attend_in_blocks(settings, operands);
}

Types AttentionGradient::results(const Types& operands) const {
  Types types(operands.begin(), operands.begin() + 3);
  for (graph::Type& type : types) std::swap(type.shape[1], type.shape[2]);
  return types;
}

std::vector<const Routine*> AttentionGradient::routines() const { return {&attention_on_cudnn}; }

std::optional<std::vector<Array>> AttentionGradient::decompose(
    const std::vector<Array>& operands) const {
  return gradients_in_blocks(settings, operands);
}

}  // namespace sinter::calls
