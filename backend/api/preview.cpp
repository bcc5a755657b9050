#include "backend/api/preview.hpp"

#include "backend/cuda/codegen/codegen.hpp"
#include "passes/capture/ownership.hpp"

namespace sinter::backend {

Pending::Pending(std::span<const Array> arrays) {
  std::optional<Device> found;
  for (const Array& array : arrays) {
    if (array.is_evaluated()) continue;
    if (found && found != array.device()) {
      graph::fail<DeviceError>("the arrays are on both {} and {}; take one device at a time",
                               *found, array.device());
    }
    found = array.device();
    walk.add(*graph::Access::node(array));
  }
  walk.add_siblings();
  device = found ? *found : arrays.empty() ? default_device() : arrays[0].device();
}

passes::Plan plan_for(const graph::Walk& walk, const Options& options,
                      const passes::Hardware& hardware, const passes::PassObserver& observe) {
  passes::Capture captured = passes::capture(walk);
  settle_ownership(captured);
  return make_plan(std::move(captured.program), options, hardware, observe);
}

Step describe(const passes::Plan& plan, passes::Launch launch) {
  Step described{StepKind::kernel,
                 launch[0].name,
                 total(launch, &passes::Step::bytes_read),
                 total(launch, &passes::Step::bytes_written),
                 {}};
  if (const auto* call = std::get_if<passes::CallStep>(&launch[0].work))
    described.kind = call->kind;
  if (described.kind == StepKind::kernel && plan.hardware.is_gpu() && !launch[0].calls_library())
    described.source = cuda::generate(plan, launch)[0].complete_source();
  return described;
}

}  // namespace sinter::backend
