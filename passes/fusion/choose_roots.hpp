#pragma once

#include <sinter/options.hpp>

#include "passes/ir/program.hpp"
#include "passes/ir/reason.hpp"

namespace sinter::passes {

/// Picks the roots: values that are computed once, by one step. Every other value has
/// `Reason::none` and is computed wherever it is used, as often as it is used.
PerValue<Reason> choose_roots(const Program& program, const Options& options);

}  // namespace sinter::passes
