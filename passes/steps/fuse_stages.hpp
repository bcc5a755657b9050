// Even one step of a stencil may have *stages*, each of which reads its neighbours' results from
// the one before. Ordinary kernels pass those through memory, or else compute them again.
#pragma once

#include <functional>

#include "passes/ir/plan.hpp"

namespace sinter::passes {

/// The program with one call that takes all the stages of a large stencil in one pass, as if they
/// were a step of a loop. There is none unless its plan, which `plan_of` makes, is the quicker.
std::optional<Program> fuse_stages(const Program& program, const Options& options,
                                   const Hardware& hardware,
                                   const std::function<Plan(const Program&)>& plan_of);

}  // namespace sinter::passes
