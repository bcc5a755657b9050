#pragma once

#include "backend/cuda/source/kernel_text.hpp"

namespace sinter::cuda {

/// Writes the body of an interior, whose kernel `text` has. Returns the blocks that it takes.
std::int64_t write_interior(KernelText& text, std::span<const int> threads);

/// Writes the body of a kernel for only the points outside its `interior`, a thread for each.
void write_frame(KernelText& text, const passes::Points& interior);

}  // namespace sinter::cuda
