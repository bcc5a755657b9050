// The dtypes as NumPy defines them. The naive evaluator takes only their names from the library.
#pragma once

#include <cstdint>
#include <string_view>

#include <sinter/dtype.hpp>

namespace sinter::naive {

/// Holds every value of every real dtype exactly.
using Wide = long double;

/// In the order of promotion.
enum class Kind : std::uint8_t { boolean, integer, floating, complex };

/// The facts of a dtype. For a complex one, the numbers are those of each part.
struct Format {
  Kind kind;
  int bits;
  int digits;  ///< Of a float's significand.
  Wide lowest, highest;
  Wide epsilon, tiniest;

  bool is_inexact() const { return kind >= Kind::floating; }
  /// Whether the kind's initial is among `kinds`, such as "if" for integers and floats.
  bool is_among(std::string_view kinds) const {
    return kinds.find("bifc"[static_cast<int>(kind)]) != std::string_view::npos;
  }
};

/// The facts of `dtype`.
const Format& format_of(DType dtype);

/// The dtype of a real or imaginary part.
DType part_dtype(DType dtype);

/// float32 for a half type, which computes in it.
DType working_dtype(DType dtype);

/// float32 if that holds an integer dtype, or else float64. Floats stay as they are.
DType float_dtype(DType dtype);

/// The dtype in which two arrays meet.
DType promoted(DType a, DType b);

/// A real number converted to a real dtype: rounded to even, or saturated and wrapped.
Wide converted(Wide x, DType dtype);

/// The bits of a value of a real dtype.
std::uint64_t bits_of(Wide x, DType dtype);

/// The value that the low bits stand for in a real dtype.
Wide value_of(std::uint64_t bits, DType dtype);

}  // namespace sinter::naive
