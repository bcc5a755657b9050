#pragma once

#include "tests/random/check.hpp"

namespace sinter::programs {

/// Takes a program as a function from its floating inputs to all that it reads, and holds the
/// derivatives of that against central differences.
std::optional<Failure> check_gradients(const Replay& replay, Tally& tally);

}  // namespace sinter::programs
