#pragma once

#include "passes/ir/program.hpp"

namespace sinter::passes {

/// Whether a question may be answered by the signs of numbers, which ties the plan to those.
enum class Numbers : std::uint8_t { asked, unknown };

/// Whether the way that `id` is computed shows that no element is below zero.
bool is_never_negative(const Program& program, ValueId id, Numbers numbers = Numbers::asked);

}  // namespace sinter::passes
