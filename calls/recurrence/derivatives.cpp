#include <sinter/indexing.hpp>
#include <sinter/linalg.hpp>
#include <sinter/scan.hpp>

#include "calls/recurrence/call.hpp"
#include "ops/core/rules.hpp"

namespace sinter::calls {
namespace {

std::vector<Array> with_batches(std::vector<Array> operands, const std::vector<bool>& is_mapped) {
  const std::int64_t batch = ops::batch_size(operands, is_mapped);
  for (std::size_t i = 0; i < operands.size(); ++i)
    operands[i] = ops::with_batch(operands[i], is_mapped[i], batch);
  return operands;
}

}  // namespace

std::optional<Cotangents> LinearScan::vjp(const Adjoint& at) const {
  const auto along = static_cast<std::int64_t>(axis);
  const Array total = ops::scanned_back(conj(at.operands[0]), at.cotangent(), along);
  return Cotangents{ops::chain(total, conj(ops::shifted(at.results[0], along, 1, 0))), total};
}

std::optional<std::vector<Array>> LinearScan::vmap(const std::vector<Array>& operands,
                                                   const std::vector<bool>& is_mapped) const {
  return graph::make_call(LinearScan(axis + 1), with_batches(operands, is_mapped));
}

std::optional<Cotangents> Tridiagonal::vjp(const Adjoint& at) const {
  const auto along = static_cast<std::int64_t>(axis);
  const auto moved = [&](const Array& a, std::int64_t by) {
    return conj(ops::shifted(a, along, by, 0));
  };
  const Array& x = at.results[0];
  const Array gb = linalg::solve_tridiagonal(moved(at.operands[2], 1), conj(at.operands[1]),
                                             moved(at.operands[0], -1), at.cotangent(), along);
  return Cotangents{-gb * moved(x, 1), -gb * conj(x), -gb * moved(x, -1), gb};
}

std::optional<std::vector<Array>> Tridiagonal::vmap(const std::vector<Array>& operands,
                                                    const std::vector<bool>& is_mapped) const {
  std::vector results = graph::make_call(Tridiagonal(axis + 1), with_batches(operands, is_mapped));
  results[1] = broadcast_to(results[1], {results[0].shape(0)});
  return results;
}

}  // namespace sinter::calls
