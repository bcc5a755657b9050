#include "calls/attention/call.hpp"

#include <algorithm>

#include <sinter/indexing.hpp>
#include <sinter/joining.hpp>

#include "calls/attention/blocks.hpp"
#include "calls/attention/fused.hpp"
#include "calls/attention/split_keys.hpp"

namespace sinter::calls {
namespace {

// Columns of zeros change no result. With enough queries to pay for the copies, they let cuDNN take
// a call that it would refuse for its widths alone.
bool gains_by_zero_columns(const std::vector<Array>& operands) {
  constexpr std::int64_t fewest_queries = 64;
  const AttentionExtents all(operands[0].shape(), operands[2].shape());
  return graph::is_half(operands[0].dtype()) && all.queries >= fewest_queries &&
         std::max(all.width, all.value_width) <= widest_for_cudnn &&
         (all.width % elements_in_a_vector != 0 || all.value_width % elements_in_a_vector != 0);
}

Array with_zero_columns(const Array& a) {
  const std::int64_t over = a.shape(3) % elements_in_a_vector;
  return over == 0 ? a : pad(a, {{0, 0}, {0, 0}, {0, 0}, {0, elements_in_a_vector - over}});
}

Array as_wide_as(const Array& original, const Array& a) {
  return a(indexing::ellipsis, Slice{0, original.shape(3)});
}

}  // namespace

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
  if (!gains_by_zero_columns(operands))
    return attend_in_blocks(settings, operands, BlockLimits::of(settings, operands[1].shape(2)));
  std::vector wider = operands;
  for (std::size_t i = 0; i < 3; ++i) wider[i] = with_zero_columns(operands[i]);
  std::vector results = graph::make_call(*this, wider);
  results[0] = as_wide_as(operands[2], results[0]);
  return results;
}

Types AttentionGradient::results(const Types& operands) const {
  Types types(operands.begin(), operands.begin() + 3);
  for (graph::Type& type : types) std::swap(type.shape[1], type.shape[2]);
  return types;
}

std::vector<const Routine*> AttentionGradient::routines() const { return {&attention_on_cudnn}; }

std::optional<std::vector<Array>> AttentionGradient::decompose(
    const std::vector<Array>& operands) const {
  if (!gains_by_zero_columns(operands))
    return gradients_in_blocks(settings, operands, BlockLimits::of(settings, operands[1].shape(2)));
  const std::size_t dy = settings.operand_count();
  std::vector wider = operands;
  for (const std::size_t i : std::array<std::size_t, 5>{0, 1, 2, dy, dy + 1})
    wider[i] = with_zero_columns(operands[i]);
  std::vector grads = graph::make_call(*this, wider);
  for (std::size_t i = 0; i < grads.size(); ++i) grads[i] = as_wide_as(operands[i], grads[i]);
  return grads;
}

}  // namespace sinter::calls
