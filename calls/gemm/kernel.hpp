#pragma once

#include "backend/cuda/codegen/codegen.hpp"

namespace sinter::cuda {

/// The kernel for a `GemmStep` that has a tiling.
Generated gemm_kernel(const passes::Step& step);

/// The kernel for a `KronStep`.
Generated kron_kernel(const passes::KronStep& step);

}  // namespace sinter::cuda
