#pragma once

#include "passes/ir/plan.hpp"

namespace sinter::passes {

/// Gives a slot to every value that a step writes, and to every workspace. A slot is used again
/// once its last reader has run, or by that reader itself where its loads and stores cannot cross.
void assign_memory(Plan& plan);

/// Assigns the memory again with the large temporaries in one arena, where several small ones can
/// take the place of a large one, if that saves much. Returns whether it does.
bool share_an_arena(Plan& plan);

}  // namespace sinter::passes
