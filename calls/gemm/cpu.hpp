#pragma once

#include "backend/runtime/command.hpp"

namespace sinter::cpu {

/// A launch of the product on OpenBLAS.
backend::Command prepare_gemm(const passes::GemmStep& gemm);

}  // namespace sinter::cpu
