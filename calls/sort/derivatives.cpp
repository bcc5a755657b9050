#include <sinter/creation.hpp>
#include <sinter/indexing.hpp>
#include <sinter/order.hpp>

#include "calls/sort/call.hpp"
#include "ops/core/rules.hpp"
#include "ops/core/update.hpp"

namespace sinter::calls {

// The sort is stable, so equal elements take the cotangents in their own order.
std::optional<Cotangents> Sort::vjp(const Adjoint& at) const {
  ops::Selection places = ops::select_along_axis(
      at.operands[0], argsort(at.operands[0], 1, {.descending = how.descending}), 1);
  places.may_repeat = false;
  return Cotangents{ops::write(zeros_like(at.operands[0]), places, at.cotangent())};
}

std::optional<std::vector<Array>> Sort::vmap(const std::vector<Array>& operands,
                                             const std::vector<bool>& is_mapped) const {
  return ops::with_longer_batch(std::make_shared<Sort>(*this), operands, is_mapped);
}

}  // namespace sinter::calls
