// Rewrites of stencils that keep every bit of the state.
#pragma once

#include "passes/ir/stencil.hpp"

namespace sinter::passes {

/// Drops the terms that no step needs, and notes which of the rest change.
Stencil tidied(Stencil stencil);

/// Which fields `reload_walls` takes on.
enum class Reloads : std::uint8_t { to_drop_fields, everywhere };

/// The points of a field that no step writes are read from memory, and not carried from step to
/// step. A field that was carried only for their sake is then written by the last pass alone.
Stencil reload_walls(Stencil stencil, Reloads reloads);

/// `steps` steps written out one after another, with each one's fields.
Stencil unrolled(const Stencil& stencil, int steps);

}  // namespace sinter::passes
