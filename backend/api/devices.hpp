#pragma once

#include <memory>

#include "backend/runtime/backend.hpp"

namespace sinter::backend {

/// The back end of a device, started on first use and never destroyed. Throws `DeviceError`.
Backend& backend_for(Device device);

/// For tests: makes `gpu` usable for the rest of the process, as a device that `devices()` omits.
Device install_gpu(std::unique_ptr<Backend> gpu);

}  // namespace sinter::backend
