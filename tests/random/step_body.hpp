// Programs that are one loop, whose body is a step of a simulation on a grid.
#pragma once

#include "tests/random/program.hpp"

namespace sinter::programs {

/// The script's first statement lays out the grid and its arrays, and each of the others is a line
/// of the body. The results must have the bits that the CPU gives when it evaluates every step.
Replay compose_steps(Script& script, std::size_t replay, std::mt19937_64* source);

}  // namespace sinter::programs
