#pragma once

#include <cstddef>
#include <optional>
#include <span>
#include <string>

#include "backend/cuda/codegen.hpp"

namespace sinter::emulator {

/// What to pass for one of a kernel's parameters.
struct Parameter {
  graph::Literal value;
  std::span<std::byte> buffer = {};  ///< If the value is a pointer, all that it may reach.
};

/// Why kernels cannot be emulated on this machine, if they cannot.
const std::optional<std::string>& why_unavailable();

/// Runs the kernel in a process of its own. If it misbehaves, throws `DeviceError` with the report
/// and leaves the buffers as they were.
void launch(const cuda::Generated& kernel, std::span<const Parameter> parameters);

}  // namespace sinter::emulator
