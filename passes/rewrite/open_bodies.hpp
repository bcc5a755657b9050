#pragma once

#include "passes/ir/program.hpp"

namespace sinter::passes {

/// Puts each compiled function's body in its place, and routes each loop. Throws `ValueError` for a
/// program that has a parameter of some recording.
Program open_bodies(Program program);

}  // namespace sinter::passes
