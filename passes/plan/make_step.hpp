#pragma once

#include "passes/fusion/fuse.hpp"
#include "passes/ir/plan.hpp"

namespace sinter::passes {

/// The scheduled kernel or the library call that computes a group.
Step make_step(const Program& program, const Fusion& fusion, const Group& group,
               const Options& options, const Hardware& hardware);

}  // namespace sinter::passes
