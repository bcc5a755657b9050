#pragma once

#include "graph/walk.hpp"
#include "passes/plan/make_plan.hpp"

namespace sinter::backend {

/// `make_plan` for the program of a walk, which also writes its pictures, report and sources where
/// `SINTER_DUMP` asks for them. A failure to write is only a warning. It needs the evaluation lock.
passes::Plan make_plan_and_dump(const graph::Walk& walk, passes::Program program,
                                const Options& options, const passes::Hardware& hardware);

}  // namespace sinter::backend
