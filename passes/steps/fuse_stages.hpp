// Outside a loop too, a stencil may have *stages*, each of which reads its neighbours' results from
// the one before. Ordinary kernels pass those through memory, or else compute them again.
#pragma once

#include "passes/ir/plan.hpp"

namespace sinter::passes {

/// Whether a program is large, and only takes slices, rolls and elementwise functions of arrays and
/// writes them to slices. It is quick to ask.
bool may_fuse_stages(const Program& program, const Options& options, const Hardware& hardware);

/// A plan that takes all the stages of such a program in one pass, as if they were one step of a
/// loop. There is none if the `ordinary` plan is as quick.
std::optional<Plan> fuse_stages(Program program, const Plan& ordinary);

}  // namespace sinter::passes
