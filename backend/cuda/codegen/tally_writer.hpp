#pragma once

#include "backend/cuda/source/kernel_text.hpp"

namespace sinter::cuda {

/// Writes the body of a scatter that keeps totals in shared memory, or of its commonest element.
void write_tally(KernelText& text);

/// Writes the body of a second kernel, which adds up what that one has left in the workspace.
Grid write_tally_ending(KernelText& text);

}  // namespace sinter::cuda
