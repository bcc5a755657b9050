#pragma once

#include <vector>

#include "backend/backend.hpp"
#include "backend/cuda/codegen.hpp"

namespace sinter::cuda {

/// The bytes to pass for each of a kernel's parameters in one run. `counters` is device memory for
/// `most_split_blocks` words, which are zero between launches.
std::vector<graph::Literal> bind_arguments(const Generated& kernel, const passes::Step& step,
                                           const backend::Bindings& memory, void* counters);

}  // namespace sinter::cuda
