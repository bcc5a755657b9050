#pragma once

#include <cstddef>
#include <optional>
#include <span>
#include <string>

#include "backend/cuda/codegen/codegen.hpp"

namespace sinter::emulator {

/// A pointer among a kernel's parameters.
struct Pointer {
  std::size_t place;
  std::span<std::byte> buffer;  ///< All that it may reach.
  std::size_t lead = 0;  ///< How far the buffer begins after an address of the GPU's alignment.
};

/// What this machine lacks for emulating kernels, if anything. A sanitizer that is there and does
/// not start makes `launch` throw.
std::optional<std::string> why_unavailable();

/// Runs the kernel in a process of its own. If it misbehaves, throws `DeviceError` with the report
/// and leaves the buffers as they were.
void launch(const cuda::Generated& kernel, std::span<const std::byte> parameters,
            std::span<const Pointer> pointers);

}  // namespace sinter::emulator
