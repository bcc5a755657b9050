#pragma once

#include <functional>

#include "tests/emulator/launch_file.hpp"

namespace sinter::emulator {

/// Calls `kernel` in each thread of the grid, one cluster after another in rising order.
void run_grid(const LaunchHeader& grid, const std::function<void()>& kernel);

}  // namespace sinter::emulator
