// Plans that are looked at or timed, and whose results no array takes. The evaluation lock must be
// held throughout.
#pragma once

#include <sinter/inspect.hpp>

#include "graph/walk.hpp"
#include "passes/plan/make_plan.hpp"

namespace sinter::backend {

/// The arrays that are still to be computed.
struct Pending {
  /// Throws `DeviceError` if they are on several devices.
  explicit Pending(std::span<const Array> arrays);

  Device device = Device::cpu();
  graph::Walk walk;
};

/// The plan that `eval` would make.
passes::Plan plan_for(const graph::Walk& walk, const Options& options,
                      const passes::Hardware& hardware, const passes::PassObserver& observe = {});

/// A launch as users see it.
Step describe(const passes::Plan& plan, passes::Launch launch);

}  // namespace sinter::backend
