#include "calls/attention/blocks.hpp"
#include "ops/core/rules.hpp"

namespace sinter::calls {
namespace {

// The mapped axis joins the batch, which the mask must then have too.
template <class Call>
std::vector<Array> with_more_sequences(const Call& call, std::vector<Array> operands,
                                       const std::vector<bool>& is_mapped) {
  if (call.settings.has_mask) {
    Shape shape = operands[3].shape();
    shape[shape.size() - 4] = operands[0].shape(-4);
    operands[3] = broadcast_to(operands[3], shape);
  }
  return ops::with_longer_batch(std::make_shared<const Call>(call), operands, is_mapped);
}

}  // namespace

std::optional<Cotangents> Attention::vjp(const Adjoint& at) const {
  const bool has_more_to_do = settings.is_by_hand || (settings.has_mask && at.wanted[3]) ||
                              (settings.gives_totals && at.cotangents[1]);
  if (has_more_to_do) return std::nullopt;

  // A call that was recorded before its derivative was asked for has kept no totals.
  AttentionSettings with_totals = settings;
  with_totals.gives_totals = true;
  const std::vector forward =
      settings.gives_totals ? at.results : graph::make_call(Attention(with_totals), at.operands);
  const auto within_lengths = [&](const Array& a) {
    return settings.has_key_lengths ? zeroed_past(at.operands.back(), a) : a;
  };
  const bool may_hide_all =
      AttentionExtents(at.operands[0].shape(), at.operands[2].shape()).may_hide_all(settings);
  const Array is_blind = forward[1] == -ops::infinity;

  std::vector operands = at.operands;
  operands[1] = within_lengths(operands[1]);
  operands[2] = within_lengths(operands[2]);
  // A weight is `exp(score - total)`, which an infinite total makes 0 and not NaN.
  operands.insert(operands.end(),
                  {at.cotangent(), forward[0],
                   may_hide_all ? where(is_blind, ops::infinity, forward[1]) : forward[1]});
  std::vector grads = graph::make_call(AttentionGradient(with_totals), operands);
  for (Array& grad : grads) grad = swapaxes(grad, 1, 2);
  return Cotangents{may_hide_all ? where(expand_dims(is_blind, -1), 0, grads[0]) : grads[0],
                    within_lengths(grads[1]), within_lengths(grads[2])};
}

std::optional<std::vector<Array>> Attention::vmap(const std::vector<Array>& operands,
                                                  const std::vector<bool>& is_mapped) const {
  return with_more_sequences(*this, operands, is_mapped);
}

std::optional<std::vector<Array>> AttentionGradient::vmap(
    const std::vector<Array>& operands, const std::vector<bool>& is_mapped) const {
  return with_more_sequences(*this, operands, is_mapped);
}

}  // namespace sinter::calls
