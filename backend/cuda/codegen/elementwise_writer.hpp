#pragma once

#include "backend/cuda/source/kernel_text.hpp"

namespace sinter::cuda {

/// Writes the body of a kernel that has no reduced axes.
void write_elementwise(KernelText& text);

}  // namespace sinter::cuda
