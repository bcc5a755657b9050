#pragma once

#include "passes/fusion/fuse.hpp"
#include "passes/ir/kernel.hpp"

namespace sinter::passes {

struct Lowered {
  Kernel kernel;
  std::vector<ValueId> computed;  ///< Every value that the kernel computes, in program order.
};

/// Turns a group into straight-line code over the fewest axes that strides allow.
Lowered lower(const Program& program, const Fusion& fusion, const Group& group,
              const Hardware& hardware);

}  // namespace sinter::passes
