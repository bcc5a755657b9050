#pragma once

#include "passes/ir/plan.hpp"

namespace sinter::passes {

/// Has each brief kernel ask the cache for the plan's inputs that it reads, such as weights, while
/// it waits for the kernel before it. Memory then stays busy along a chain of small kernels.
void prefetch_inputs(Plan& plan);

}  // namespace sinter::passes
