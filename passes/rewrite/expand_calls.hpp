#pragma once

#include <set>
#include <string>

#include <sinter/eval.hpp>

#include "passes/ir/hardware.hpp"
#include "passes/ir/program.hpp"

namespace sinter::passes {

/// Rewrites each library call that this hardware's libraries cannot take in terms of what they can.
/// Each layer that cuDNN will not run leaves one of the `remarks`, which says why.
Program expand_calls(Program program, const Options& options, const Hardware& hardware,
                     std::set<std::string>& remarks);

}  // namespace sinter::passes
