#pragma once

#include "calls/gemm/step.hpp"

namespace sinter::calls {

/// The bytes of scratch memory that cuBLAS needs; nothing if it declines the epilogue.
std::optional<std::int64_t> cublas_workspace(const GemmStep& gemm, const CallSite& site);

}  // namespace sinter::calls
