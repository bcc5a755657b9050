#pragma once

#include "passes/steps/term_builder.hpp"

namespace sinter::passes {

/// A loop's body as a stencil, or else throws `NotAStencil`. `next` has the array that receives
/// each of the state. Those that a step scatters into are written where they are instead. It takes
/// the starts of slices and the shifts of rolls as they are now, and asks no guards about them.
Stencil make_stencil(const Program& body, std::span<const ValueId> next);

}  // namespace sinter::passes
