#pragma once

#include "passes/ir/coordinates.hpp"

namespace sinter::passes {

/// How the elements that are read lie to those that are written, from best to worst.
enum class Overlap : std::uint8_t {
  none,
  exact,  ///< Each is read only by the point that writes it.
  possible,
};

/// For coordinates in one array, as functions of the same axes.
Overlap overlap(const Coordinates& read, const Coordinates& written, const Lengths& lengths);

/// For `reader` and `write`, which have the same array as their first operand. The overlap is exact
/// if the one is a view of just the other's region.
Overlap overlap(const Program& program, const Value& reader, const Value& write);

}  // namespace sinter::passes
