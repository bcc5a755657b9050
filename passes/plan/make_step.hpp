#pragma once

#include "passes/fusion/fuse.hpp"
#include "passes/ir/plan.hpp"
#include "passes/lower/lower.hpp"

namespace sinter::passes {

/// The scheduled kernel or the library call that computes a group.
Step make_step(const Program& program, const Fusion& fusion, const Group& group,
               const Options& options, const Hardware& hardware);

/// The step that runs a kernel, but for what it overwrites.
Step kernel_step(const Program& program, Lowered lowered, const Hardware& hardware);

}  // namespace sinter::passes
