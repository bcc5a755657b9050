#pragma once

#include <sinter/options.hpp>

#include "passes/ir/program.hpp"
#include "passes/ir/reason.hpp"

namespace sinter::passes {

/// The values that are computed once, by one step. Every other value is computed wherever it is
/// used, as often as it is used.
struct Roots {
  PerValue<Reason> reasons;  ///< `Reason::none` for a value that is not a root.
  /// Results whose readers compute them again, which lets a stencil share a kernel with its input.
  PerValue<bool> recomputed;

  /// Whether other roots take the value from the step that computes it.
  bool is_shared(ValueId id) const { return reasons[id] != Reason::none && !recomputed[id]; }
};

/// Picks the roots, by what must be in memory, what repeating costs, and the budgets of a kernel.
Roots choose_roots(const Program& program, const Options& options);

}  // namespace sinter::passes
