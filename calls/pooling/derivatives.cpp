#include <sinter/manipulation.hpp>

#include "calls/pooling/call.hpp"
#include "ops/core/rules.hpp"

namespace sinter::calls {

std::optional<Cotangents> Pooling::vjp(const Adjoint& at) const {
  if (kind == Kind::max && backward) return std::nullopt;
  std::vector operands{at.cotangent()};
  if (kind == Kind::max)
    operands.insert(operands.end(), {at.operands[0], graph::make_call(*this, at.operands)[0]});
  Pooling other(kind, !backward, sliding, at.operands[0].shape());
  other.shares_ties = kind == Kind::max;
  return Cotangents{graph::make_call(std::move(other), operands)[0]};
}

std::optional<std::vector<Array>> Pooling::vmap(const std::vector<Array>& operands,
                                                const std::vector<bool>& is_mapped) const {
  const auto call = std::make_shared<Pooling>(*this);
  call->shape[0] *= ops::batch_size(operands, is_mapped);
  return ops::with_longer_batch(call, operands, is_mapped);
}

}  // namespace sinter::calls
