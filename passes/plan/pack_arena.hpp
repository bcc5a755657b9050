#pragma once

#include "passes/ir/plan.hpp"

namespace sinter::passes {

/// The launches during which a slot is in use, both included.
struct Lifetime {
  SlotId slot;
  std::size_t first, last;
};

/// Gives each of these slots an offset, at which it overlaps none that is in use at the same time.
void pack_arena(Plan& plan, std::vector<Lifetime> lifetimes);

}  // namespace sinter::passes
