#pragma once

#include "backend/backend.hpp"

namespace sinter::cpu {

/// Compiles a kernel into loops over tiles, which the launch runs on OpenMP's threads.
backend::Launch prepare_kernel(const passes::KernelStep& step);

}  // namespace sinter::cpu
