#pragma once

#include "backend/cuda/codegen/codegen.hpp"

namespace sinter::cuda {

/// The launches, in order, of a step that sorts by merging.
std::vector<Generated> sort_kernels(const passes::Step& step);

}  // namespace sinter::cuda
