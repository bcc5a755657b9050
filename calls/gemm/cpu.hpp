#pragma once

#include "backend/runtime/launch.hpp"

namespace sinter::cpu {

/// A launch of the product on OpenBLAS.
backend::Launch prepare_gemm(const passes::GemmStep& gemm);

}  // namespace sinter::cpu
