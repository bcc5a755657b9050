#pragma once

#include <span>
#include <string>
#include <vector>

#include "backend/cuda/jit/disk_cache.hpp"
#include "backend/cuda/jit/nvrtc.hpp"

namespace sinter::cuda {

/// What each source compiles to: from the cache if it is there, and otherwise from NVRTC, on as
/// many threads as there are cores. It needs no GPU.
std::vector<std::string> binaries_of(std::span<const Source> sources, DiskCache& cache);

}  // namespace sinter::cuda
