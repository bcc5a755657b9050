// Numbers as NumPy 2 prints them.
#pragma once

#include <string>
#include <vector>

#include <sinter/array.hpp>

namespace sinter::io {

/// The only element of `a`, as a NumPy scalar prints: "1.0", "True" or "(1+2j)".
std::string scalar_text(const Array& a);

/// How the floats of an array are written.
struct Notation {
  int max_places = 8;
  bool suppress = false;  ///< Small numbers bring no exponents.

  friend bool operator==(Notation, Notation) = default;
};

/// Each element of a nonempty `a` in row-major order, in one notation and padded to line up.
std::vector<std::string> aligned_texts(const Array& a, Notation notation);

}  // namespace sinter::io
