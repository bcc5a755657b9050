// The dtypes in which compositions compute, and the ends of their ranges.
#pragma once

#include <limits>
#include <utility>

#include <sinter/elementwise.hpp>

#include "ops/core/map.hpp"

namespace sinter::ops {

inline constexpr double infinity = std::numeric_limits<double>::infinity();
inline constexpr double not_a_number = std::numeric_limits<double>::quiet_NaN();

/// The largest finite number of a real floating-point dtype.
constexpr double largest_finite(DType dtype) {
  return dtype == float16    ? 0x1.ffcp15
         : dtype == bfloat16 ? 0x1.fep127
         : dtype == float32  ? std::numeric_limits<float>::max()
                             : std::numeric_limits<double>::max();
}

/// The unsigned dtype of 1, 2, 4 or 8 bytes.
constexpr DType word_dtype(std::int64_t bytes) {
  return bytes == 1 ? uint8 : bytes == 2 ? uint16 : bytes == 4 ? uint32 : uint64;
}

/// The dtype of a mean: float64 for integers and booleans.
inline DType mean_dtype(DType dtype) { return is_inexact(dtype) ? dtype : float64; }

/// `a` in the dtype that its arithmetic is done in. Unlike `widened`, it leaves integers alone.
inline Array in_compute_dtype(const Array& a) { return a.astype(compute_dtype(a.dtype())); }

/// `a` in the dtype that its mean is computed in.
inline Array widened(const Array& a) { return a.astype(compute_dtype(mean_dtype(a.dtype()))); }

/// An operand of `dtype`, in the dtype that its arithmetic is done in. A number goes straight
/// there.
inline Array in_compute_dtype(const Operand& operand, DType dtype, Device device) {
  return in_compute_dtype(
      as_array(operand, operand.array() ? dtype : compute_dtype(dtype), device));
}

/// What rounding takes from the product of `a` and `b`.
inline Array product_rest(const Array& a, const Operand& b) {
  return map(ApiScope::name(), Op::product_rest, a, b);
}

/// `exact` less the number that stands for it in arithmetic on `x`.
inline double constant_rest(long double exact, const Array& x) {
  const auto number = static_cast<double>(exact);
  return static_cast<double>(exact - (x.dtype() == float64 ? number : static_cast<float>(number)));
}

/// What rounding takes from `x * factor`, that of the factor included.
inline Array scaling_rest(const Array& x, long double factor) {
  return product_rest(x, static_cast<double>(factor)) + x * constant_rest(factor, x);
}

/// Throws unless `dtype` suits the input of a layer.
inline void require_floating(DType dtype) {
  if (category(dtype) != Category::floating) {
    fail<DTypeError>("needs real floating-point input, not {}; convert with astype", dtype);
  }
}

/// `widened` for the input of a layer.
inline Array widened_input(const Array& x) {
  require_floating(x.dtype());
  return widened(x);
}

/// `a`, unless it is complex.
inline Array real_only(const Array& a) {
  if (is_complex(a.dtype())) {
    fail<DTypeError>("not defined for {}; take real, imag or abs first", a.dtype());
  }
  return a;
}

/// `a` in the dtype that a real function such as `cbrt` gives it. Complex input throws.
inline Array as_real_float(const Array& a) { return a.astype(cbrt(a).dtype()); }

/// An operand as an array, in which a number keeps its own precision.
inline Array in_own_dtype(const Operand& operand, Device device) {
  if (operand.array()) return *operand.array();
  return constant(*operand.scalar(), default_dtype(*operand.scalar()), device);
}

/// Two operands as arrays of `dtype`, on one device.
inline std::pair<Array, Array> as_arrays(const Operand& a, const Operand& b, DType dtype) {
  const Device device = device_of({&a, &b});
  return {as_array(a, dtype, device), as_array(b, dtype, device)};
}

/// The dtype that a real function such as `hypot` gives two operands. Complex ones throw.
inline DType real_float_dtype(const Operand& a, const Operand& b) { return hypot(a, b).dtype(); }

/// `abs(a - b)` of integers that promote to 64 bits, as float64 that is rounded only once.
inline Array distance(const Array& a, const Array& b) {
  return (maximum(a, b) - minimum(a, b)).astype(uint64).astype(float64);
}

/// `function` of a real array, or of each part of a complex one.
template <class Function>
Array on_each_part(const Array& a, Function function) {
  return is_complex(a.dtype()) ? make_complex(function(real(a)), function(imag(a))) : function(a);
}

}  // namespace sinter::ops
