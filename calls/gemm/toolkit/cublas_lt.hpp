// Products that add an array or apply an activation.
#pragma once

#include "backend/runtime/command.hpp"
#include "calls/gemm/step.hpp"

namespace sinter::calls {

/// Nothing if cuBLASLt has no algorithm for it.
std::optional<std::int64_t> cublas_lt_workspace(const GemmStep& gemm, const CallSite& site);

backend::Command prepare_on_cublas_lt(const GemmStep& gemm, const CallSite& site,
                                      const passes::Step& step);

}  // namespace sinter::calls
