#pragma once

#include "passes/ir/loop.hpp"

namespace sinter::passes {

/// Replaces a loop's plan of single steps with one kernel that takes several, if its `body` is a
/// stencil and that is quicker over about so many `steps`. If not, it gives the loop its obstacle.
void fuse_steps(LoopPlan& loop, const Program& body, std::int64_t steps);

}  // namespace sinter::passes
