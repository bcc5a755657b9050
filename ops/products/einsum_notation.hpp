// Reads the subscripts of `einsum`, and checks them against its operands.
#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <string_view>
#include <vector>

#include <sinter/array.hpp>

#include "ops/core/vocabulary.hpp"

namespace sinter::ops {

/// One character for each axis: its letter, or a code below the letters if `...` stands for it.
using Labels = std::string;

/// Subscripts with every ellipsis spelled out, and the output explicit.
struct Equation {
  std::vector<Labels> inputs;
  Labels output;
  std::map<char, std::int64_t> extents;  ///< Of each label, once broadcast.

  Shape shape_of(const Labels& labels) const;
};

/// Throws `ValueError` if the subscripts are malformed, and `ShapeError` if an operand misfits.
Equation read_equation(std::string_view subscripts, const std::vector<Array>& operands);

}  // namespace sinter::ops
