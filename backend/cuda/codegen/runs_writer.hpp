#pragma once

#include "backend/cuda/source/kernel_text.hpp"

namespace sinter::cuda {

/// Writes the body of a scatter that adds up sorted runs of rows.
void write_runs(KernelText& text);

/// Writes the body of a second kernel, for the runs that reach the end of a stretch.
Grid write_ends_of_runs(KernelText& text);

}  // namespace sinter::cuda
