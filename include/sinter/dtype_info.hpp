// Questions about dtypes: their kinds and limits, and how they convert and promote.
#pragma once

#include <concepts>
#include <cstdint>
#include <initializer_list>
#include <variant>
#include <vector>

#include <sinter/array.hpp>

#pragma GCC visibility push(default)
namespace sinter {

/// The array API standard's families of dtypes.
enum class DTypeKind : std::uint8_t {
  boolean,
  signed_integer,
  unsigned_integer,
  integral,  ///< Signed and unsigned integers.
  real_floating,
  complex_floating,
  numeric,  ///< All but bool.
};

/// Whether `dtype` is of `kind`.
bool isdtype(DType dtype, DTypeKind kind);
/// Whether `dtype` is of any of `kinds`.
bool isdtype(DType dtype, std::initializer_list<DTypeKind> kinds);

/// The limits of a floating-point dtype.
struct FloatInfo {
  int bits;
  double eps;  ///< The gap between 1 and the next number.
  double min;  ///< The most negative finite number.
  double max;
  double smallest_normal;
  double smallest_subnormal;
  DType dtype;  ///< The real dtype that is described.
};

/// The limits of a floating-point dtype, or of the parts of a complex one.
FloatInfo finfo(DType dtype);

/// The limits of an integer dtype.
struct IntegerInfo {
  int bits;
  std::int64_t min;
  std::uint64_t max;
  DType dtype;
};

/// The limits of an integer dtype.
IntegerInfo iinfo(DType dtype);

/// NumPy's rules for which conversions to allow.
enum class Casting : std::uint8_t {
  no,         ///< None.
  safe,       ///< Those that promotion makes.
  same_kind,  ///< Also those that narrow, as from float64 to float32.
  unsafe,     ///< All.
};

/// Whether `casting` allows a conversion. `astype` itself makes any.
bool can_cast(DType from, DType to, Casting casting = Casting::safe);

/// The dtype that arrays of all of `dtypes` promote to.
DType result_type(const std::vector<DType>& dtypes);

namespace detail {

using Promoted = std::variant<DType, Array, Scalar>;
DType promote_all(std::initializer_list<Promoted> operands);

}  // namespace detail

/// The dtype that any mix of dtypes, arrays and weak C++ numbers promotes to.
template <std::convertible_to<detail::Promoted> First,
          std::convertible_to<detail::Promoted>... More>
DType result_type(const First& first, const More&... more) {
  return detail::promote_all({first, more...});
}

}  // namespace sinter
#pragma GCC visibility pop
