// The cost model of passes that take several steps.
#pragma once

#include "passes/ir/plan.hpp"
#include "passes/ir/stencil.hpp"

namespace sinter::passes {

/// The quickest way to take about `steps` steps of a stencil. Throws `NotAStencil` if there is
/// none, or if `single`, the plan of one step, is as quick.
FusedSteps schedule_steps_for_gpu(const Stencil& stencil, const Plan& single, std::int64_t steps);
FusedSteps schedule_steps_for_cpu(const Stencil& stencil, const Plan& single, std::int64_t steps);

}  // namespace sinter::passes
