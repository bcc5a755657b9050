// Checks of the passes' own work, which the tests turn on. A failure throws `std::logic_error`.
#pragma once

#include "passes/ir/plan.hpp"

namespace sinter::passes {

/// Turns the checks on or off for the whole process. They start off.
void set_verifying(bool on);

/// Returns the output of `pass`, having checked its order, dtypes, shapes and views.
Program verified(const char* pass, Program program);

/// Returns `plan`, having checked that addresses stay in bounds and that no slot is overwritten
/// while its value is still needed.
Plan verified(Plan plan);

}  // namespace sinter::passes
