#pragma once

#include "passes/ir/plan.hpp"
#include "passes/steps/make_stencil.hpp"

namespace sinter::passes {

/// A plan with one kernel, which takes some of about so many `steps` of `body`. Throws
/// `NotAStencil` if there is none, or if `single`, the ordinary plan of one step, is as quick.
Plan plan_as_stencil(const Program& body, const States& states, const Plan& single,
                     std::int64_t steps);

/// What the kernel of such a plan does.
const FusedSteps& fused_steps_of(const Plan& pass);

}  // namespace sinter::passes
