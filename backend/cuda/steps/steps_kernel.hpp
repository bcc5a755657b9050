#pragma once

#include "backend/cuda/source/generated.hpp"
#include "passes/ir/plan.hpp"

namespace sinter::cuda {

/// The kernel of a plan's `step` that takes several steps of a loop, or the stages of one.
Generated generate_steps(const passes::FusedSteps& fused, const passes::Program& program,
                         const passes::Step& step);

}  // namespace sinter::cuda
