#include "graph/dtypes.hpp"

#include <algorithm>
#include <array>
#include <ostream>

#include "graph/operation.hpp"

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

DType promote_inexact(DType a, DType b) {
  using graph::real_dtype;
  const auto width = std::max(itemsize(real_dtype(graph::inexact_dtype(a))),
                              itemsize(real_dtype(graph::inexact_dtype(b))));
  if (graph::is_complex(a) || graph::is_complex(b)) return width == 8 ? complex128 : complex64;
  if (width == 2 && graph::is_half(a) != graph::is_half(b)) return graph::is_half(a) ? a : b;
  return width == 8 ? float64 : float32;
}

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

namespace graph {

Category category(const Scalar& number) { return category(default_dtype(number)); }

DType real_dtype(DType dtype) {
  return dtype == complex64 ? float32 : dtype == complex128 ? float64 : dtype;
}

DType inexact_dtype(DType dtype) {
  if (is_inexact(dtype)) return dtype;
  return itemsize(dtype) == 1 ? float16 : itemsize(dtype) == 2 ? float32 : float64;
}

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
  return result_type(from, to) == to && !loses_digits;
}

void require_within_kind(DType result, DType target) {
  if (category(result) <= category(target) && !(is_signed(result) && is_unsigned(target))) return;
  fail<DTypeError>("a result of {} does not fit the left side's {}; use plain =", result, target);
}

}  // namespace graph
}  // namespace sinter
