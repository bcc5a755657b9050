#pragma once

#include "backend/cuda/source/generated.hpp"

namespace sinter::cuda {

/// The kernels of a launch, which follow its library's work if it has any. Steps that share a
/// launch are one kernel, unless they turn out to differ in their source.
std::vector<Generated> generate(const passes::Plan& plan, passes::Launch steps);

}  // namespace sinter::cuda
