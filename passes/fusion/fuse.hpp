#pragma once

#include <sinter/options.hpp>

#include "passes/fusion/group.hpp"
#include "passes/ir/hardware.hpp"

namespace sinter::passes {

struct Fusion {
  std::vector<Group> groups;  ///< In the order in which they run.
  Roots roots;                ///< With why each goes through memory, if it does.
  PerValue<bool> stored;      ///< The roots that are needed outside their own group.
};

/// Chooses roots and gathers them into as few steps as the kernel form and its budgets allow.
Fusion fuse(const Program& program, const Options& options, const Hardware& hardware);

}  // namespace sinter::passes
