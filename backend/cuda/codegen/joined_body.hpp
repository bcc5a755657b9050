#pragma once

#include "backend/cuda/source/kernel_body.hpp"

namespace sinter::cuda {

/// Whether the parts of one launch run at once, or each waits for those before it.
enum class PartOrder : std::uint8_t { at_once, in_turn };

/// One body that deals its blocks to the `parts`, which call their block's number `own_block`. Each
/// becomes a function, which is appended to `functions`.
KernelBody join(std::vector<KernelBody> parts, PartOrder order, std::string_view block,
                std::string& functions);

}  // namespace sinter::cuda
