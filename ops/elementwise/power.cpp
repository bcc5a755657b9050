#include <cmath>
#include <optional>

#include <sinter/elementwise.hpp>

#include "ops/core/map.hpp"
#include "ops/core/precision.hpp"

namespace sinter {
namespace {

// A root treats −0 and −infinity differently from a power, so it is taken of the magnitude.
Array power_by_root(const Array& x, double exponent) {
  const Array size = abs(x);
  const Array power = exponent == 1.5    ? size * sqrt(size)
                      : exponent == -0.5 ? rsqrt(size)
                                         : ops::map("pow", graph::Op::rsqrt_cubed, size);
  return where(ops::map("pow", graph::Op::lacks_root, x), ops::not_a_number, power);
}

// A few products cost a tenth of the general function.
std::optional<Array> small_power(const Array& x, double exponent) {
  if (exponent == -1) return reciprocal(x);
  if (exponent == 0.5) return sqrt(x);  // As NumPy does, so −infinity gives NaN.
  if (exponent == 1) return x;
  if (exponent == 2) return square(x);
  if (exponent == 3) return square(x) * x;
  if (exponent == 4) return square(square(x));
  if (exponent == -0.5 || std::abs(exponent) == 1.5) return power_by_root(x, exponent);
  return std::nullopt;
}

}  // namespace

Array pow(const Operand& a, const Operand& b) {
  const graph::ApiScope scope("pow");
  if (b.scalar()) {
    const DType dtype = ops::common_dtype(a, b);
    const double exponent = graph::to_double(*b.scalar());
    if (!graph::is_inexact(dtype) && exponent < 0) {
      graph::fail<ValueError>(
          "{} cannot take the negative power {}; convert to a float with astype", dtype, exponent);
    }
    if (a.array() && graph::category(dtype) == graph::Category::floating) {
      const auto power = small_power(a.array()->astype(graph::compute_dtype(dtype)), exponent);
      if (power) return power->astype(dtype);
    }
  }
  return ops::map("pow", graph::Op::pow, a, b);
}

}  // namespace sinter
