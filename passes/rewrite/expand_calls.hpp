#pragma once

#include <set>
#include <string>

#include <sinter/options.hpp>

#include "passes/ir/hardware.hpp"
#include "passes/ir/program.hpp"

namespace sinter::passes {

/// Gives each call to the first of its routines that accepts it, or else decomposes it and leaves
/// one of the `remarks` to say why. Throws `DeviceError`, with the refusals, if neither can be
/// done.
Program expand_calls(Program program, const Options& options, const Hardware& hardware,
                     std::set<std::string>& remarks);

}  // namespace sinter::passes
