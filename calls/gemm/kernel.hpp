#pragma once

#include "backend/cuda/codegen/codegen.hpp"
#include "calls/gemm/step.hpp"

namespace sinter::calls {

/// The kernel for products that have a tiling.
cuda::Generated gemm_kernel(const GemmStep& gemm, const passes::Step& step);

}  // namespace sinter::calls
