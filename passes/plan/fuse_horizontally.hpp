#pragma once

#include "passes/ir/plan.hpp"

namespace sinter::passes {

/// Lets small kernels that have the same code and do not depend on one another start in one launch,
/// and reorders the steps to bring them together.
void fuse_horizontally(Plan& plan, const Hardware& hardware);

}  // namespace sinter::passes
