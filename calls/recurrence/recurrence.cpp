#include <sinter/linalg.hpp>
#include <sinter/manipulation.hpp>
#include <sinter/scan.hpp>

#include "calls/recurrence/call.hpp"
#include "graph/view.hpp"
#include "ops/core/precision.hpp"

namespace sinter {
namespace {

using namespace graph;

// The view of the first element.
View corner_of(const Array& a) {
  View corner = identity_view(a.shape());
  for (View::Pick& pick : corner.picks) pick = {};
  return corner;
}

Array first_of(const Array& a) { return make_view(a, corner_of(a), {}); }

Array with_first(const Array& a, const Array& element) {
  return make_node(Update{corner_of(a)}, a.dtype(), a.shape(), {a, element});
}

// `x`, which rests on a check of the flag. Unlike `ops::require`, this takes no pass over it, since
// only its first element goes through the check. A kernel that reads other elements would then drop
// the check, so that is written to scratch memory, and such a write always runs.
Array unless_singular(const Array& x, const Array& is_solvable) {
  const CheckIndex check{
      .axis = 0, .extent = 1, .complaint = "a matrix is singular", .is_about_a_matrix = true};
  const Array checked = make_node(check, int64, {}, {(!is_solvable).astype(int64)});
  const Array written = with_first(make_leaf(Blank{}, int64, {1}, x.device()), checked);
  const Array first = first_of(x);
  return with_first(x, where(first_of(written) == 0, first, first));
}

}  // namespace

Array linear_scan(const Array& a, const Array& b, std::int64_t axis) {
  const ApiScope scope("linear_scan");
  const Shape shape = broadcast(a.shape(), b.shape());
  const calls::LinearScan scan(resolve_axis(axis, shape.size()));
  const DType dtype = result_type(a.dtype(), b.dtype());
  return make_call(scan,
                   {broadcast_to(a.astype(dtype), shape), broadcast_to(b.astype(dtype), shape)})[0];
}

Array linalg::solve_tridiagonal(const Array& lower, const Array& diagonal, const Array& upper,
                                const Array& b, std::int64_t axis) {
  const ApiScope scope("solve_tridiagonal");
  std::vector operands{lower, diagonal, upper, b};
  DType dtype = b.dtype();
  for (const Array& operand : operands) {
    if (operand.shape() != b.shape()) {
      fail<ShapeError>(
          "lower, diagonal, upper and b have shapes {}, {}, {} and {}, but must have one shape; "
          "broadcast_to shares coefficients without a copy",
          lower.shape(), diagonal.shape(), upper.shape(), b.shape());
    }
    require_same_device(operand, b);
    dtype = result_type(dtype, operand.dtype());
  }
  const calls::Tridiagonal solve(resolve_axis(axis, b.shape().size()));
  for (Array& operand : operands) operand = operand.astype(ops::mean_dtype(dtype));
  if (b.size() == 0) return operands.back();
  const std::vector results = make_call(solve, operands);
  return unless_singular(results[0], results[1]);
}

}  // namespace sinter
