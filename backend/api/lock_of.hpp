#pragma once

#include <sinter/device.hpp>

#include "backend/host/device_lock.hpp"

namespace sinter::backend {

/// The lock that must be held to walk a device's nodes, or to read their primitives or operands.
DeviceLock& lock_of(Device device);

}  // namespace sinter::backend
