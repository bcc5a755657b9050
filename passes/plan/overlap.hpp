#pragma once

#include "passes/ir/plan.hpp"

namespace sinter::passes {

/// For each of some launches, the fewest earlier ones that it must wait for, given the slots that
/// they read and write. Those that `are_exclusive` also share something else, and so take turns.
std::vector<std::vector<std::size_t>> launches_to_await(const Plan& plan,
                                                        std::span<const Launch> launches,
                                                        const std::vector<bool>& are_exclusive);

/// For each step of a launch whose parts take turns, whether it must wait for those before it. One
/// that shares no memory with the steps since the last that waited need not.
std::vector<bool> steps_that_wait(const Plan& plan, Launch launch);

}  // namespace sinter::passes
