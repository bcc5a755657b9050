#pragma once

#include "backend/cuda/driver/queue.hpp"
#include "backend/runtime/command.hpp"

namespace sinter::cuda {

/// Runs the launches in order, waits, and returns the seconds that the GPU spent on each.
std::vector<double> time_launches(Queue& queue, std::span<const backend::Command> launches,
                                  const backend::Bindings& memory);

}  // namespace sinter::cuda
