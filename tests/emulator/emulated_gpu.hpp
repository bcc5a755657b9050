#pragma once

#include <vector>

#include <sinter/device.hpp>
#include <sinter/error.hpp>

#include "backend/cuda/codegen/codegen.hpp"
#include "passes/ir/hardware.hpp"

namespace sinter::emulator {

// With so few multiprocessors, small arrays get the schedules of large ones.
inline constexpr passes::Hardware sm_75{.architecture = 75, .multiprocessors = 2};
inline constexpr passes::Hardware sm_90{.architecture = 90, .multiprocessors = 2};

/// Thrown for what only a real GPU can run: a library call, or a launch with a table of pointers.
struct Refusal : DeviceError {
  using DeviceError::DeviceError;
};

/// The device that emulates a GPU with this architecture and number of multiprocessors.
Device emulated_gpu(const passes::Hardware& hardware);

/// Whether `emulated_gpu` gave this device.
bool is_emulated(Device device);

/// The kernels that emulated GPUs have launched, oldest first, since this was last cleared.
std::vector<cuda::Generated>& launched_kernels();

}  // namespace sinter::emulator
