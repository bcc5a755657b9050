#pragma once

#include "backend/cuda/source/kernel_text.hpp"

namespace sinter::cuda {

/// Writes the body of a kernel that sweeps over rows.
void write_reduction(KernelText& text);

}  // namespace sinter::cuda
