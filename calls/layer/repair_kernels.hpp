#pragma once

#include <optional>

#include "backend/cuda/codegen/codegen.hpp"

namespace sinter::cuda {

/// The kernel that must follow a call to cuDNN, if any. It looks at the results, and computes again
/// those whose offset or scale was beyond cuDNN's arithmetic.
std::optional<Generated> repair_kernel(const passes::Step& step);

}  // namespace sinter::cuda
