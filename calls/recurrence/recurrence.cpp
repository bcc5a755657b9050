#include <sinter/linalg.hpp>
#include <sinter/manipulation.hpp>
#include <sinter/scan.hpp>

#include "calls/recurrence/call.hpp"
#include "ops/core/precision.hpp"
#include "ops/core/require.hpp"

namespace sinter {

using namespace graph;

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
  return ops::require_of_matrices(results[1], "a matrix is singular", results[0]);
}

}  // namespace sinter
