#pragma once

#include "passes/ir/plan.hpp"

namespace sinter::passes {

/// Runs a step as soon as it would free more than it takes, if that lowers the plan's peak. A
/// weight's gradient is such a step, which would otherwise keep a layer's activations to the end.
void free_early(Plan& plan);

}  // namespace sinter::passes
