// The decimal digits of binary floating-point numbers. Nothing here depends on the locale.
#pragma once

#include <string>

#include <sinter/dtype.hpp>

namespace sinter::io {

/// A magnitude, `d.ddd` × 10^`exponent`. The digits end in no zero, unless they are just "0".
struct Decimal {
  std::string digits;
  int exponent = 0;

  /// How many digits follow the point in positional notation.
  int places() const;
  /// Such as "120." or "0.012".
  std::string positional() const;
  /// Such as "1.2" or "1.", with zeros added to give at least `min_places` after the point.
  std::string mantissa(int min_places = 0) const;
};

/// The nearest number that `dtype` (float16, float32 or float64) holds, ignoring overflow.
double round_to(DType dtype, double value);

/// The fewest digits that tell a finite `value` from every other number of `dtype`.
Decimal shortest_decimal(double value, DType dtype);

/// A finite `value` correctly rounded to `count` significant digits.
Decimal rounded_decimal(double value, int count);

/// A finite `value` correctly rounded to `places` after the point, as "120." or "0.012".
std::string rounded_positional(double value, int places);

}  // namespace sinter::io
