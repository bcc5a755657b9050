#pragma once

#include <sinter/options.hpp>

#include "passes/ir/program.hpp"

namespace sinter::passes {

/// Turns a sum of a transposed matrix times a vector into one along the matrix's other axis. It can
/// then share a kernel with other sums over that matrix, as in `transpose(A) × (A × x)`.
Program untranspose_sums(Program program, const Options& options);

}  // namespace sinter::passes
