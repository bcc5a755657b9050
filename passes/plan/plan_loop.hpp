#pragma once

#include "passes/ir/loop.hpp"

namespace sinter::passes {

/// Plans the body of a loop whose operands are placed, and fuses its steps where that is quicker.
LoopPlan plan_loop(const CallSite& site);

/// One of a pass's counts of bytes, over the steps at hand; over one if there is a condition.
std::int64_t over_all_passes(const LoopPlan& loop, std::int64_t Step::* bytes);

/// Lets go of the bodies of loops that have been planned, and so of the user's callbacks.
void forget_bodies(Program& program);

}  // namespace sinter::passes
