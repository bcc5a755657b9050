#pragma once

#include "passes/ir/plan.hpp"

namespace sinter::passes {

/// Joins a contraction and the step that only reduces its results again, such as distances and
/// their `argmin`. A GPU then takes the results tile by tile, and never stores them.
void nest_reductions(Plan& plan);

}  // namespace sinter::passes
