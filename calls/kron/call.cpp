#include "calls/kron/call.hpp"

#include <ranges>

#include <sinter/linalg.hpp>
#include <sinter/manipulation.hpp>

#include "ops/core/rules.hpp"

namespace sinter::calls {

// Each product brings the next axis of `(batch, outer, length)` to the end, so all take their turn.
Array kron_by_products(std::span<const Array> factors, Array x) {
  const auto [batch, outer] = std::pair(x.shape(0), x.shape(1));
  for (const Array& factor : factors | std::views::reverse) {
    const Array product = matmul(reshape(x, {batch, -1, factor.shape(2)}), swapaxes(factor, 1, 2));
    x = swapaxes(reshape(product, {batch, outer, -1, factor.shape(1)}), 2, 3);
  }
  return reshape(x, {batch, outer, -1});
}

std::optional<std::vector<Array>> Kron::decompose(const std::vector<Array>& operands) const {
  const Shape& shape = operands[0].shape();
  const Array lines = reshape(swapaxes(operands[0], 2, 3), {shape[0], -1, shape[2]});
  const Array product = kron_by_products(std::span(operands).subspan(1), lines);
  return std::vector{swapaxes(reshape(product, {shape[0], shape[1], shape[3], shape[2]}), 2, 3)};
}

std::optional<std::vector<Array>> Kron::vmap(const std::vector<Array>& operands,
                                             const std::vector<bool>& is_mapped) const {
  return ops::with_longer_batch(std::make_shared<Kron>(*this), operands, is_mapped);
}

std::vector<const Routine*> Kron::routines() const { return {&kron_in_slabs}; }

}  // namespace sinter::calls
