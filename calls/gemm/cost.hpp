// The choice between cuBLAS and a kernel that the passes generate.
#pragma once

#include "calls/gemm/call.hpp"

namespace sinter::calls {

/// Why a generated kernel is quicker for a `Gemm` than cuBLAS, if it is.
std::optional<std::string> reason_to_generate(const CallSite& site,
                                              const passes::Neighbours& neighbours);

}  // namespace sinter::calls
