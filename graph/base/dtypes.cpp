#include "graph/base/dtypes.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <limits>
#include <ostream>

#include <sinter/dtype_info.hpp>

#include "graph/base/api_scope.hpp"

namespace sinter {
namespace {

struct DTypeInfo {
  std::string_view name;
  std::int64_t itemsize;
};

const DTypeInfo& info(DType dtype) {
  static constexpr std::array<DTypeInfo, 15> table{{
      {"bool", 1},
      {"int8", 1},
      {"int16", 2},
      {"int32", 4},
      {"int64", 8},
      {"uint8", 1},
      {"uint16", 2},
      {"uint32", 4},
      {"uint64", 8},
      {"float16", 2},
      {"bfloat16", 2},
      {"float32", 4},
      {"float64", 8},
      {"complex64", 8},
      {"complex128", 16},
  }};
  const auto row = static_cast<std::size_t>(dtype);
  if (row >= table.size()) graph::fail<DTypeError>("{} is not the number of a dtype", row);
  return table[row];
}

DType promote_integers(DType a, DType b) {
  if (graph::is_signed(a) == graph::is_signed(b)) return std::max(a, b);
  const auto [with_sign, without_sign] = std::minmax(a, b);
  if (without_sign == uint64) return float64;
  return std::max(with_sign, without_sign == uint8    ? int16
                             : without_sign == uint16 ? int32
                                                      : int64);
}

// The bytes of the narrowest float that NumPy deems to hold `dtype`, or each of its parts.
std::int64_t float_width(DType dtype) {
  if (graph::is_inexact(dtype)) return itemsize(graph::real_dtype(dtype));
  return std::min<std::int64_t>(2 * itemsize(dtype), 8);
}

DType promote_inexact(DType a, DType b) {
  const std::int64_t width = std::max(float_width(a), float_width(b));
  if (graph::is_complex(a) || graph::is_complex(b)) return width == 8 ? complex128 : complex64;
  if (width == 2 && graph::is_half(a) != graph::is_half(b)) return graph::is_half(a) ? a : b;
  return width == 8 ? float64 : float32;
}

int bit_count(DType dtype) { return 8 * static_cast<int>(itemsize(dtype)); }

}  // namespace

std::int64_t itemsize(DType dtype) { return info(dtype).itemsize; }

std::string_view to_string(DType dtype) { return info(dtype).name; }

std::ostream& operator<<(std::ostream& out, DType dtype) { return out << to_string(dtype); }

DType result_type(DType a, DType b) {
  if (a == b || b == bool_) return a;
  if (a == bool_) return b;
  if (graph::is_inexact(a) || graph::is_inexact(b)) return promote_inexact(a, b);
  return promote_integers(a, b);
}

DType result_type(const std::vector<DType>& dtypes) {
  const graph::ApiScope scope("result_type");
  if (dtypes.empty()) graph::fail<ValueError>("needs at least one dtype");
  // Promotion is not associative, and NumPy starts it from the highest kind.
  DType common = std::ranges::max(dtypes, {}, [](DType dtype) { return graph::category(dtype); });
  for (const DType dtype : dtypes) common = result_type(common, dtype);
  return common;
}

DType detail::promote_all(std::initializer_list<Promoted> operands) {
  std::vector<DType> strong{bool_};  // It yields to anything.
  for (const Promoted& operand : operands) {
    if (const auto* dtype = std::get_if<DType>(&operand)) strong.push_back(*dtype);
    if (const auto* array = std::get_if<Array>(&operand)) strong.push_back(array->dtype());
  }
  DType common = result_type(strong);
  for (const Promoted& operand : operands) {
    if (const auto* weak = std::get_if<Scalar>(&operand)) common = graph::promote(common, *weak);
  }
  return common;
}

bool isdtype(DType dtype, DTypeKind kind) {
  switch (kind) {
    case DTypeKind::boolean: return dtype == bool_;
    case DTypeKind::signed_integer: return graph::is_signed(dtype);
    case DTypeKind::unsigned_integer: return graph::is_unsigned(dtype);
    case DTypeKind::integral: return graph::category(dtype) == graph::Category::integer;
    case DTypeKind::real_floating: return graph::category(dtype) == graph::Category::floating;
    case DTypeKind::complex_floating: return graph::is_complex(dtype);
    case DTypeKind::numeric: break;
  }
  return dtype != bool_;
}

bool isdtype(DType dtype, std::initializer_list<DTypeKind> kinds) {
  return std::ranges::any_of(kinds, [&](DTypeKind kind) { return isdtype(dtype, kind); });
}

FloatInfo finfo(DType dtype) {
  const graph::ApiScope scope("finfo");
  if (!graph::is_inexact(dtype)) {
    graph::fail<DTypeError>("{} is not a floating-point dtype; for integers use iinfo", dtype);
  }
  const DType real = graph::real_dtype(dtype);
  const int exponent_bits = real == float16 ? 5 : real == float64 ? 11 : 8;
  const int max_exponent = (1 << (exponent_bits - 1)) - 1;
  const double eps = std::ldexp(1.0, exponent_bits + 1 - bit_count(real));
  const double max = std::ldexp(2 - eps, max_exponent);
  const double smallest_normal = std::ldexp(1.0, 1 - max_exponent);
  return {bit_count(real), eps, -max, max, smallest_normal, smallest_normal * eps, real};
}

IntegerInfo iinfo(DType dtype) {
  const graph::ApiScope scope("iinfo");
  if (!isdtype(dtype, DTypeKind::integral)) {
    graph::fail<DTypeError>("{} is not an integer dtype; for floats use finfo", dtype);
  }
  const int bits = bit_count(dtype);
  const std::uint64_t all_ones = std::numeric_limits<std::uint64_t>::max() >> (64 - bits);
  if (graph::is_unsigned(dtype)) return {bits, 0, all_ones, dtype};
  return {bits, -static_cast<std::int64_t>(all_ones / 2) - 1, all_ones / 2, dtype};
}

bool can_cast(DType from, DType to, Casting casting) {
  switch (casting) {
    case Casting::no: return from == to;
    case Casting::safe: return result_type(from, to) == to;
    case Casting::same_kind:
      return graph::category(from) <= graph::category(to) &&
             !(graph::is_signed(from) && graph::is_unsigned(to));
    case Casting::unsafe: break;
  }
  return true;
}

namespace graph {

Category category(const Scalar& number) { return category(default_dtype(number)); }

DType real_dtype(DType dtype) {
  return dtype == complex64 ? float32 : dtype == complex128 ? float64 : dtype;
}

DType inexact_dtype(DType dtype) { return is_inexact(dtype) ? dtype : result_type(dtype, float32); }

DType default_dtype(const Scalar& number) {
  return std::visit([]<class T>(const T&) { return dtype_of<T>; }, number.value());
}

DType promote(DType strong, const Scalar& weak) {
  if (category(weak) <= category(strong)) return strong;
  if (category(weak) == Category::integer) return int64;
  return is_inexact(strong) ? result_type(strong, complex64) : default_dtype(weak);
}

bool converts_exactly(DType from, DType to) {
  const bool loses_digits = (from == int64 || from == uint64) && is_inexact(to);
  return can_cast(from, to) && !loses_digits;
}

void require_within_kind(DType result, DType target) {
  if (can_cast(result, target, Casting::same_kind)) return;
  fail<DTypeError>("a result of {} does not fit the left side's {}; use plain =", result, target);
}

}  // namespace graph
}  // namespace sinter
