#pragma once

#include "passes/program.hpp"

namespace sinter::passes {

/// Whether the way that `id` is computed shows that no element is below zero. If that rests on the
/// sign of a number, the plan is tied to it.
bool is_never_negative(const Program& program, ValueId id);

}  // namespace sinter::passes
