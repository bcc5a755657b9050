#pragma once

#include <sinter/device.hpp>

namespace sinter::programs {

/// A device that runs on the CPU, but plans for one multiprocessor, so that arrays of a few
/// thousand elements get the kernels of large ones.
Device small_cpu();

}  // namespace sinter::programs
