#pragma once

#include <complex>
#include <concepts>
#include <cstdint>
#include <iosfwd>
#include <string_view>
#include <type_traits>

#pragma GCC visibility push(default)
namespace sinter {

/// The type of an array's elements.
enum class DType : std::uint8_t {
  bool_,
  int8,
  int16,
  int32,
  int64,
  uint8,
  uint16,
  uint32,
  uint64,
  float16,
  bfloat16,
  float32,
  float64,
  complex64,
  complex128,
};
using enum DType;

/// Bytes in one element.
std::int64_t itemsize(DType dtype);

/// NumPy's name for the dtype, such as "float32".
std::string_view to_string(DType dtype);

/// Writes the dtype's name.
std::ostream& operator<<(std::ostream& out, DType dtype);

/// The dtype that arrays of `a` and `b` promote to.
DType result_type(DType a, DType b);

/// A C++ type that has a dtype.
template <class T>
concept Element =
    (std::integral<T> && sizeof(T) <= 8) || std::same_as<T, float> || std::same_as<T, double> ||
    std::same_as<T, std::complex<float>> || std::same_as<T, std::complex<double>>;

/// The dtype whose elements are laid out as `T`.
template <Element T>
inline constexpr DType dtype_of = [] {
  if constexpr (std::same_as<T, bool>) {
    return bool_;
  } else if constexpr (std::signed_integral<T>) {
    return sizeof(T) == 1 ? int8 : sizeof(T) == 2 ? int16 : sizeof(T) == 4 ? int32 : int64;
  } else if constexpr (std::unsigned_integral<T>) {
    return sizeof(T) == 1 ? uint8 : sizeof(T) == 2 ? uint16 : sizeof(T) == 4 ? uint32 : uint64;
  } else if constexpr (std::floating_point<T>) {
    return sizeof(T) == 4 ? float32 : float64;
  } else {
    return sizeof(T) == 8 ? complex64 : complex128;
  }
}();

}  // namespace sinter
#pragma GCC visibility pop
