// NumPy 2's rules for dtypes.
#pragma once

#include <cstdint>

#include <sinter/dtype.hpp>
#include <sinter/scalar.hpp>

namespace sinter::graph {

/// Families of dtypes, in the order in which they promote.
enum class Category : std::uint8_t { boolean, integer, floating, complex };

constexpr Category category(DType dtype) {
  return dtype >= complex64 ? Category::complex
         : dtype >= float16 ? Category::floating
         : dtype >= int8    ? Category::integer
                            : Category::boolean;
}
Category category(const Scalar& number);

inline bool is_inexact(DType dtype) { return category(dtype) >= Category::floating; }
inline bool is_complex(DType dtype) { return category(dtype) == Category::complex; }
inline bool is_half(DType dtype) { return dtype == float16 || dtype == bfloat16; }
inline bool is_signed(DType dtype) { return dtype >= int8 && dtype <= int64; }
inline bool is_unsigned(DType dtype) { return dtype >= uint8 && dtype <= uint64; }

/// The dtype of a complex number's parts; any other dtype itself.
DType real_dtype(DType dtype);

/// The dtype in which arithmetic on `dtype` is done: float32 for the half types.
inline DType compute_dtype(DType dtype) { return is_half(dtype) ? float32 : dtype; }

/// The dtype in which a function such as `exp` takes `dtype`: float32 for integers up to 16 bits.
DType inexact_dtype(DType dtype);

/// The dtype of a number that meets no array.
DType default_dtype(const Scalar& number);

/// The dtype of an array of `strong` combined with a weak number.
DType promote(DType strong, const Scalar& weak);

/// Whether every value of `from` survives conversion to `to`.
bool converts_exactly(DType from, DType to);

/// The dtype of a sum or product: 64 bits for integers and booleans.
inline DType total_dtype(DType dtype) {
  return is_inexact(dtype) ? dtype : is_unsigned(dtype) ? uint64 : int64;
}

/// Throws unless NumPy's "same_kind" rule lets a compound assignment store `result` in `target`.
void require_within_kind(DType result, DType target);

}  // namespace sinter::graph
