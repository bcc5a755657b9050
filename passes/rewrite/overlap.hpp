#pragma once

#include "passes/ir/program.hpp"

namespace sinter::passes {

enum class Overlap : std::uint8_t {
  none,      ///< No element is both read and written.
  exact,     ///< The same elements, in the same arrangement.
  possible,  ///< Anything else.
};

/// How the elements that `reader` takes from an array relate to those that `write` changes in it.
Overlap overlap(const Program& program, const Value& reader, const Value& write);

}  // namespace sinter::passes
