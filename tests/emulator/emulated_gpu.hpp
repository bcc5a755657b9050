#pragma once

#include <vector>

#include <sinter/device.hpp>

#include "backend/cuda/codegen.hpp"
#include "passes/hardware.hpp"

namespace sinter::emulator {

/// The device that emulates a GPU with this architecture and number of multiprocessors. It runs
/// generated kernels, and throws `DeviceError` for a library call.
Device emulated_gpu(const passes::Hardware& hardware);

/// The kernels that emulated GPUs have launched, oldest first, since this was last cleared.
std::vector<cuda::Generated>& launched_kernels();

}  // namespace sinter::emulator
