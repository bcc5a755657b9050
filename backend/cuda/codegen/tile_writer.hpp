#pragma once

#include "backend/cuda/source/kernel_text.hpp"

namespace sinter::cuda {

/// Writes the body of a contraction whose schedule has a tiling.
void write_tiles(KernelText& text);

}  // namespace sinter::cuda
