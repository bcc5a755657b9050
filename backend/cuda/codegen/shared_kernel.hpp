// One kernel for several independent steps with the same body. Its one parameter is a table with a
// row of arguments for each, and a block searches that for the step which it belongs to.
#pragma once

#include "backend/cuda/source/kernel_body.hpp"

namespace sinter::cuda {

/// The most rows like that of `body` that a table can have.
std::size_t most_parts(const KernelBody& body);

/// Fills in all but the preludes. `head` is the kernel's declaration up to its parameters.
void write_shared_kernel(Generated& kernel, std::string_view head,
                         std::span<const KernelBody> parts);

}  // namespace sinter::cuda
