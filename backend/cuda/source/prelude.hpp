// Kernels include no headers. A kernel's *prelude* stands in for them.
#pragma once

#include <string>
#include <string_view>

namespace sinter::cuda {

/// The declarations of graph/scalar/ and backend/cuda/prelude/ that `source` names, and those that
/// they name in turn. NVRTC would have to parse all the rest too.
std::string prelude_for(std::string_view source);

}  // namespace sinter::cuda
