// What each elementwise function gives for plain numbers.
#pragma once

#include <complex>
#include <string_view>

#include "tests/random/naive/format.hpp"

namespace sinter::naive {

/// Holds every integer of every dtype, and their sums.
__extension__ using Whole = __int128;

/// What becomes of integer operands.
enum class Integers : std::uint8_t { stay, become_floats, become_float64 };

/// How a function runs between the points at which it is sampled.
enum class Course : std::uint8_t {
  monotone,  ///< In each operand, on either side of zero.
  choice,    ///< The same, but either zero may come of two.
  power,     ///< The same, but in the exponent only for a positive base.
  waves,     ///< Smoothly, but for poles.
  jumps,
};

/// A function of one operand ignores the second.
struct Function {
  std::string_view name;
  std::string_view kinds;  ///< Of the arrays that it takes.
  Wide (*of_floats)(Wide, Wide) = nullptr;
  Whole (*of_integers)(Whole, Whole) = nullptr;  ///< Before it wraps.
  int ulps = 0;                                  ///< 0 if it is correctly rounded.
  Course course = Course::monotone;
  Integers integers = Integers::stay;
  bool gives_bool = false;
  /// For those that are not made of real functions part by part.
  std::complex<Wide> (*of_complex)(std::complex<Wide>, std::complex<Wide>) = nullptr;
};

/// The function with this name in the library.
const Function& function_named(std::string_view name);

}  // namespace sinter::naive
