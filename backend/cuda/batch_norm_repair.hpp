#pragma once

#include <optional>

#include "backend/cuda/codegen.hpp"

namespace sinter::cuda {

/// If `step` is cuDNN's batch-norm, the kernel that follows it. That does again each channel whose
/// offset or scale is beyond cuDNN's arithmetic, and reads only the statistics of the rest.
std::optional<Generated> batch_norm_repair(const passes::Step& step);

}  // namespace sinter::cuda
