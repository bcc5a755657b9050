// How the points of a kernel's interior are dealt out to threads.
#pragma once

#include "passes/ir/hardware.hpp"
#include "passes/ir/kernel.hpp"

namespace sinter::passes {

/// The neighbouring points that one thread computes, along each axis.
struct Patch {
  std::vector<std::int64_t> extents;
  std::vector<std::int64_t> skipped;  ///< Before the first patch, so that stores are aligned.
};

/// Whether neighbouring points load the same elements, or store between one another's.
bool gains_from_patches(const Kernel& kernel);

/// Whole vectors along the last axis, and as many rows as share their loads and fit in registers.
Patch choose_patch(const Kernel& kernel, const Hardware& hardware);

/// The threads of a block along each axis, for a kernel whose points are patches.
std::vector<int> choose_block(const Kernel& kernel);

}  // namespace sinter::passes
