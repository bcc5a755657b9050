#pragma once

#include "passes/ir/plan.hpp"

namespace sinter::passes {

/// Makes a GPU's elementwise kernel run backwards if the kernel before it ran forwards through one
/// of its large arrays. It then starts with what the cache still holds.
void alternate_directions(Plan& plan, const Hardware& hardware);

}  // namespace sinter::passes
