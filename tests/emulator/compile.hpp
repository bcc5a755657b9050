#pragma once

#include <filesystem>

#include "backend/cuda/codegen/codegen.hpp"

namespace sinter::emulator {

/// Files in the build folder, which later runs use again.
struct CompiledKernel {
  std::filesystem::path source;  ///< The lines that reports name are this file's.
  std::filesystem::path library;
};

/// Compiles a kernel for the runner. Throws `DeviceError` with the compiler's messages.
CompiledKernel compile(const cuda::Generated& kernel);

}  // namespace sinter::emulator
