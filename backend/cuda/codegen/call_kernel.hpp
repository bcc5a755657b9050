// What a call's routine writes its kernels with.
#pragma once

#include <fmt/format.h>

#include "backend/cuda/source/signature.hpp"
#include "backend/cuda/source/source_writer.hpp"

namespace sinter::cuda {

/// The kernel with this body, and the parameters that it has asked `signature` for. `own_files` has
/// the text of the call's .cuh files. Its `prefetches` run before the previous kernel has ended,
/// and so may read no memory. It has few enough registers for a multiprocessor to hold
/// `resident_blocks`.
Generated call_kernel(std::string_view name, std::vector<std::string_view> own_files, Grid grid,
                      const SourceWriter& body, Signature& signature,
                      const SourceWriter& prefetches = {}, int resident_blocks = 0);

}  // namespace sinter::cuda
