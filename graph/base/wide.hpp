// An integer that holds every int64 and uint64, and the difference of any two.
#pragma once

#include <sinter/scalar.hpp>

namespace sinter::graph {

__extension__ using Wide = __int128;

/// A number that is an integer or a boolean.
inline Wide to_wide(const Scalar& number) {
  if (const auto* large = std::get_if<std::uint64_t>(&number.value())) return *large;
  if (const auto* whole = std::get_if<std::int64_t>(&number.value())) return *whole;
  return std::get<bool>(number.value()) ? 1 : 0;
}

}  // namespace sinter::graph
