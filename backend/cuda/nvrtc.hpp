#pragma once

#include <string>

namespace sinter::cuda {

/// Throws `DeviceError` unless NVRTC can be loaded.
void require_nvrtc();

/// Compiles CUDA C++ for an architecture such as 90, with no need of a GPU. The result is a cubin,
/// or PTX for a GPU newer than NVRTC knows.
std::string compile(const std::string& source, int architecture, bool fast_math);

}  // namespace sinter::cuda
