#pragma once

#include <memory>

#include "backend/runtime/backend.hpp"

namespace sinter::backend {

/// For tests: makes `gpu` usable for the rest of the process, as a device that `devices()` omits.
Device install_gpu(std::unique_ptr<Backend> gpu);

}  // namespace sinter::backend
