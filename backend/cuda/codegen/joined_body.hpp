#pragma once

#include "backend/cuda/source/kernel_body.hpp"

namespace sinter::cuda {

/// One body that deals its blocks to the `parts`, which call their block's number `own_block`. Each
/// becomes a function, which is appended to `functions`. A part that `waits` starts once all before
/// it are done, and so do those after it.
KernelBody join(std::vector<KernelBody> parts, const std::vector<bool>& waits,
                std::string_view block, std::string& functions);

}  // namespace sinter::cuda
