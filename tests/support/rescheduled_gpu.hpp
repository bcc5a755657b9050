#pragma once

#include <functional>

#include <sinter/device.hpp>

#include "passes/ir/gpu_schedule.hpp"
#include "passes/ir/hardware.hpp"

namespace sinter::testing {

/// A device that runs its kernels on `gpu`, with the schedules that `rescheduler()` gives. It plans
/// for two multiprocessors, so that small arrays get the schedules of large ones.
Device rescheduled_gpu(Device gpu);

/// If set, it gives the schedule that a kernel runs with, in place of the planned one.
using Rescheduler = std::function<passes::GpuSchedule(
    const passes::Kernel&, const passes::GpuSchedule& planned, const passes::Hardware&)>;
Rescheduler& rescheduler();

}  // namespace sinter::testing
