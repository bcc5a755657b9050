#pragma once

#include <stdexcept>

namespace sinter::passes {

/// Thrown by a pass that would give a fixed axis the extent of a capacity, after which kernels
/// would stop short along it. The graph must then be planned without padding.
struct CapacityClash : std::logic_error {
  CapacityClash() : std::logic_error("a fixed extent equals a capacity") {}
};

}  // namespace sinter::passes
