// What the rules for derivatives are written with.
#pragma once

#include <sinter/manipulation.hpp>

#include "graph/composite.hpp"
#include "ops/core/lift.hpp"
#include "ops/core/precision.hpp"

namespace sinter::ops {

/// `a * b`, but 0 wherever either is, so that what does not affect a result adds no NaN to its
/// gradient.
inline Array chain(const Operand& a, const Operand& b) {
  return map(ApiScope::name(), Op::chain, a, b);
}

/// `cotangent` as that of `operand`: summed over the axes along which that was broadcast, in its
/// dtype.
Array fitted_to(const Array& operand, const Array& cotangent);

/// Each element moved a place on along `axis`, or back, with `edge` in the gap.
Array shifted(const Array& a, std::int64_t axis, std::int64_t by, const Scalar& edge);

/// `y[i] = factors[i + 1] * y[i + 1] + terms[i]`, which is the transpose of `linear_scan`.
Array scanned_back(const Array& factors, const Array& terms, std::int64_t axis);

/// An elementwise `formula(x)`, whose derivative is `slope(x, result)`.
template <class Formula, class Slope>
Array with_slope(Formula formula, Slope slope, const Array& x) {
  const auto vjp = [slope](const Adjoint& at) -> Cotangents {
    return {chain(widened(at.cotangent()),
                  conj(slope(widened(at.operands[0]), widened(at.results[0]))))};
  };
  const auto whole = [&](const Array& any) { return with_rule(formula, vjp, any); };
  return Access::stands_in(x) && is_watched(x) ? lift_unary(x, whole) : whole(x);
}

/// Likewise for `formula(x, y)`, where `slopes(x, y, result)` is a pair.
template <class Formula, class Slopes>
Array with_slopes(Formula formula, Slopes slopes, const Array& x, const Array& y) {
  const auto vjp = [slopes](const Adjoint& at) -> Cotangents {
    const auto [first, second] = slopes(at.operands[0], at.operands[1], at.results[0]);
    return {chain(at.cotangent(), first), chain(at.cotangent(), second)};
  };
  const auto whole = [&](const Operand& a, const Operand& b) {
    return with_rule(formula, vjp, *a.array(), *b.array());
  };
  const bool are_masked = Access::stands_in(x) || Access::stands_in(y);
  return are_masked && (is_watched(x) || is_watched(y)) ? lift(whole, x, y)
                                                        : with_rule(formula, vjp, x, y);
}

/// An operand of a `vmap` rule with the new first axis, which it lacks unless it `is_mapped`.
inline Array with_batch(const Array& a, bool is_mapped, std::int64_t batch) {
  return is_mapped ? a : broadcast_to(a, extended({batch}, a.shape()));
}

/// The extent of that axis.
inline std::int64_t batch_size(const std::vector<Array>& operands,
                               const std::vector<bool>& is_mapped) {
  return operands[static_cast<std::size_t>(std::ranges::find(is_mapped, true) - is_mapped.begin())]
      .shape(0);
}

/// The `vmap` rule of a call whose operands and results all have a batch as their first axis.
std::vector<Array> with_longer_batch(const std::shared_ptr<const Call>& call,
                                     const std::vector<Array>& operands,
                                     const std::vector<bool>& is_mapped);

}  // namespace sinter::ops
