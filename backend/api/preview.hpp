// Plans that are looked at or timed, and whose results no array takes.
#pragma once

#include <sinter/inspect.hpp>

#include "passes/ir/plan.hpp"

namespace sinter::backend {

/// The device of the arrays that are still to be computed. Throws `DeviceError` if there are
/// several.
Device device_of_pending(std::span<const Array> arrays);

/// A launch as users see it.
Step describe(const passes::Plan& plan, passes::Launch launch);

}  // namespace sinter::backend
