#pragma once

#include "calls/solver/call.hpp"

namespace sinter::calls {

/// Whether a batched routine of cuBLAS or cuSOLVER takes the matrices, and not a call for each.
bool goes_as_a_batch(const SolverStep& step);

/// The longest side that cuSOLVER's batched rotations take.
inline constexpr std::int64_t longest_rotated_side = 32;

}  // namespace sinter::calls
