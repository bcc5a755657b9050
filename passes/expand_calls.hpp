#pragma once

#include <sinter/eval.hpp>

#include "passes/hardware.hpp"
#include "passes/program.hpp"

namespace sinter::passes {

/// Rewrites each library call that this hardware's libraries cannot take in terms of what they can.
Program expand_calls(Program program, const Options& options, const Hardware& hardware);

}  // namespace sinter::passes
