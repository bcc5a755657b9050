#pragma once

#include "backend/runtime/command.hpp"
#include "calls/gemm/step.hpp"

namespace sinter::calls {

/// A product that is at most scaled. cuBLAS is loaded when the first is prepared.
backend::Command prepare_on_cublas(const GemmStep& gemm, const CallSite& site);

}  // namespace sinter::calls
