#include <bit>
#include <cmath>

#include <sinter/elementwise.hpp>
#include <sinter/reduction.hpp>

#include "ops/core/precision.hpp"

namespace sinter {
namespace {

using graph::Op;

// The answer when the left operand is known to be the lesser, or known to be the greater.
bool foregone(Op op, bool left_is_less) {
  return op == Op::not_equal || (op != Op::equal && left_is_less);
}

// Beside a half type, a C++ float stands for the element nearest to it, so that `a == 0.1` finds
// what `a.fill(0.1)` wrote. One beyond the dtype's range stays as it is, and so does an integer.
Operand as_compared(const Operand& operand, DType dtype) {
  const Scalar* number = operand.scalar();
  if (!graph::is_half(dtype) || !number || graph::category(*number) != graph::Category::floating)
    return operand;
  const graph::Literal nearest = graph::widened(graph::make_literal(*number, dtype), dtype);
  const auto element = std::bit_cast<float>(static_cast<std::uint32_t>(nearest.bits[0]));
  return element == 0 || std::isinf(element) ? operand : element;
}

// Integers compare exactly, even where no one dtype holds both sides.
Array compare(const char* name, Op op, const Operand& a, const Operand& b) {
  const graph::ApiScope scope(name);
  const DType common = ops::common_dtype(a, b);
  if ((a.array() == nullptr) != (b.array() == nullptr)) {
    const Array& array = a.array() ? *a.array() : *b.array();
    const Scalar& number = a.array() ? *b.scalar() : *a.scalar();
    if (!graph::fits(number, common)) {
      const bool left_is_less = (graph::to_double(number) > 0) == (a.array() != nullptr);
      // Comparing the array with itself keeps any bad index behind it from going unreported.
      return ops::map(name, foregone(op, left_is_less) ? Op::equal : Op::not_equal, array, array);
    }
  } else if (a.array() && graph::is_inexact(common)) {
    const Array& left = *a.array();
    const Array& right = *b.array();
    if (!graph::is_inexact(left.dtype()) && !graph::is_inexact(right.dtype())) {
      const bool left_is_signed = graph::is_signed(left.dtype());
      return where((left_is_signed ? left : right) < 0, foregone(op, left_is_signed),
                   ops::map(name, op, left.astype(uint64), right.astype(uint64)));
    }
  }
  return ops::map(name, op, as_compared(a, common), as_compared(b, common));
}

// As in NumPy, an integer array on the right is float64 before it meets the left.
DType closeness_dtype(const Operand& a, const Operand& b) {
  const DType common = ops::mean_dtype(ops::common_dtype(a, b));
  return b.array() ? result_type(common, ops::mean_dtype(b.array()->dtype())) : common;
}

}  // namespace

// These are declared as friends, which the header's visibility does not reach.
#pragma GCC visibility push(default)
Array operator==(const Operand& a, const Operand& b) {
  return compare("operator==", Op::equal, a, b);
}
Array operator!=(const Operand& a, const Operand& b) {
  return compare("operator!=", Op::not_equal, a, b);
}
Array operator<(const Operand& a, const Operand& b) { return compare("operator<", Op::less, a, b); }
Array operator<=(const Operand& a, const Operand& b) {
  return compare("operator<=", Op::less_equal, a, b);
}
Array operator>(const Operand& a, const Operand& b) { return compare("operator>", Op::less, b, a); }
Array operator>=(const Operand& a, const Operand& b) {
  return compare("operator>=", Op::less_equal, b, a);
}
#pragma GCC visibility pop

Array equal(const Operand& a, const Operand& b) { return compare("equal", Op::equal, a, b); }
Array not_equal(const Operand& a, const Operand& b) {
  return compare("not_equal", Op::not_equal, a, b);
}
Array less(const Operand& a, const Operand& b) { return compare("less", Op::less, a, b); }
Array less_equal(const Operand& a, const Operand& b) {
  return compare("less_equal", Op::less_equal, a, b);
}
Array greater(const Operand& a, const Operand& b) { return compare("greater", Op::less, b, a); }
Array greater_equal(const Operand& a, const Operand& b) {
  return compare("greater_equal", Op::less_equal, b, a);
}

Array isclose(const Operand& a, const Operand& b, const CloseOptions& options) {
  const graph::ApiScope scope("isclose");
  if (!(options.rtol >= 0) || !(options.atol >= 0)) {
    graph::fail<ValueError>("rtol and atol must be zero or more, not {} and {}", options.rtol,
                            options.atol);
  }
  const DType dtype = closeness_dtype(a, b);
  const Device device = ops::device_of({&a, &b});
  const Array x = ops::in_compute_dtype(as_compared(a, dtype), dtype, device);
  const Array y = ops::in_compute_dtype(as_compared(b, dtype), dtype, device);
  // The magnitude of a complex `y` alone may overflow. So may both sides, if `rtol` is large.
  const double scale = options.rtol > 1 ? 0.25 : 1;
  const DType given = ops::common_dtype(a, b);
  const bool is_rounded =
      !graph::is_inexact(given) && itemsize(given) == 8 && a.array() && b.array();
  const Array distance = is_rounded   ? scale * ops::distance(*a.array(), *b.array())
                         : scale == 1 ? abs(x - y)
                                      : abs(scale * x - scale * y);
  const Array near = distance <= scale * options.atol + abs(scale * options.rtol * y);
  const Array close = is_rounded ? near : (near & isfinite(y)) | (x == y);
  return options.equal_nan ? close | (isnan(x) & isnan(y)) : close;
}

bool allclose(const Operand& a, const Operand& b, const CloseOptions& options) {
  const graph::ApiScope scope("allclose");
  return all(isclose(a, b, options)).item<bool>();
}

bool array_equal(const Array& a, const Array& b, EqualOptions options) {
  const graph::ApiScope scope("array_equal");
  if (a.shape() != b.shape()) return false;
  return all(options.equal_nan ? (a == b) | (isnan(a) & isnan(b)) : a == b).item<bool>();
}

}  // namespace sinter
