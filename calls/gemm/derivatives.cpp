#include "calls/gemm/derivatives.hpp"

#include <sinter/linalg.hpp>

#include "calls/gemm/call.hpp"
#include "ops/core/matrices.hpp"
#include "ops/core/rules.hpp"

namespace sinter::calls {
namespace {

// `aᴴ × b` for a `factor` of the first product. If that is one matrix, the sum over the batch joins
// the product, which then needs no matrix for each of the batch.
Array summed_product(const Array& a, const Array& b, const Array& factor) {
  if (factor.size() > factor.shape(-2) * factor.shape(-1)) return matmul(ops::adjoint(a), b);
  return matmul(ops::adjoint(reshape(a, {-1, a.shape(-1)})), reshape(b, {-1, b.shape(-1)}));
}

}  // namespace

Cotangents product_cotangents(const Adjoint& at) {
  const Array &a = at.operands[0], &b = at.operands[1], g = at.cotangent().astype(a.dtype());
  Cotangents found(2);
  if (at.wanted[0]) {
    const bool is_broadcast =
        a.size() == a.shape(-2) * a.shape(-1) && g.size() > g.shape(-2) * g.shape(-1);
    found[0] = is_broadcast ? summed_product(ops::adjoint(g), ops::adjoint(b), a)
                            : matmul(g, ops::adjoint(b));
  }
  if (at.wanted[1]) found[1] = summed_product(a, g, b);
  return found;
}

std::optional<std::vector<Array>> Gemm::vmap(const std::vector<Array>& operands,
                                             const std::vector<bool>& is_mapped) const {
  const std::int64_t batch = ops::batch_size(operands, is_mapped);
  const Array &a = operands[0], &b = operands[1];
  const auto product = [&](const Array& left, const Array& right) {
    return graph::make_call(*this, {left, right})[0];
  };
  // One matrix times many is one product.
  if (!is_mapped[1] && b.ndim() == 2)
    return std::vector{
        reshape(product(reshape(a, {-1, a.shape(-1)}), b), {batch, a.shape(1), b.shape(1)})};
  if (!is_mapped[0] && a.ndim() == 2 && b.shape(-1) == 1)
    return std::vector{expand_dims(product(squeeze(b, -1), transpose(a)), -1)};
  return std::vector{
      product(ops::with_batch(a, is_mapped[0], batch), ops::with_batch(b, is_mapped[1], batch))};
}

}  // namespace sinter::calls
