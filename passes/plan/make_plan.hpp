#pragma once

#include <functional>

#include "passes/ir/plan.hpp"

namespace sinter::passes {

/// Is shown the program as it was written, and after each pass that runs.
using PassObserver = std::function<void(const char* stage, const Program&)>;

/// Runs all the passes.
Plan make_plan(Program program, const Options& options, const Hardware& hardware,
               const PassObserver& observe = {});

/// Those that follow `open_bodies` and `fuse_stages`, but for the last: the body of a loop
/// exchanges its slots, and so has no arena.
Plan make_body_plan(Program program, const Options& options, const Hardware& hardware,
                    const PassObserver& observe = {});

}  // namespace sinter::passes
