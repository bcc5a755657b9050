#include "calls/solver/stack.hpp"

#include <algorithm>

#include <sinter/indexing.hpp>
#include <sinter/reduction.hpp>

namespace sinter::calls {

using namespace graph;

Stack::Stack(const Array& a)
    : batch_(batch_of(ops::matrices_only(a).shape())),
      dtype_(a.dtype()),
      matrices_(reshape(ops::widened(a), {element_count(batch_), a.shape(-2), a.shape(-1)})) {}

Array Stack::restored(const Array& result) const {
  const Shape own = std::span(result.shape().begin() + 1, result.shape().end());
  return ops::narrowed(reshape(result, extended(batch_, own)), dtype_);
}

std::vector<Array> solver_results(const Solver& call, const std::vector<Array>& operands) {
  if (std::ranges::count(operands, 0, &Array::size) == 0) return make_call(call, operands);
  Types types;
  for (const Array& operand : operands) types.push_back({operand.dtype(), operand.shape()});
  std::vector<Array> zeros;
  for (const auto& [dtype, shape] : call.results(types))
    zeros.push_back(ops::fill(shape, 0, dtype, operands[0].device()));
  return zeros;
}

Array is_singular(const Array& triangles) { return any(diagonal(triangles, 0, -2, -1) == 0, -1); }

Array substituted(const Array& packed, const Array& permutation, const Array& b) {
  const Solver backward(Solver::Method::triangular);
  Solver forward = backward;
  forward.is_lower = forward.has_unit_diagonal = true;
  const Array permuted = take_along_axis(b, expand_dims(permutation, -1), 1);
  return solver_results(backward, {packed, solver_results(forward, {packed, permuted})[0]})[0];
}

}  // namespace sinter::calls
