#pragma once

#include "backend/cuda/source/generated.hpp"
#include "passes/ir/plan.hpp"

namespace sinter::cuda {

/// The kernel of a plan whose only step takes several steps of a loop.
Generated generate_steps(const passes::Plan& pass);

}  // namespace sinter::cuda
