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
  device = found ? *found : arrays.empty() ? default_device() : arrays[0].device();
}

passes::Plan plan_for(const passes::Walk& walk, const Options& options,
                      const passes::Hardware& hardware, const passes::PassObserver& observe) {
  passes::Capture captured = capture(walk);
  settle_ownership(captured);
  return make_plan(std::move(captured.program), options, hardware, observe);
}

Step describe(passes::Launch launch, const passes::Hardware& hardware) {
  Step described{StepKind::kernel,
                 launch[0].name,
                 total(launch, &passes::Step::bytes_read),
                 total(launch, &passes::Step::bytes_written),
                 {}};
  const passes::Step& first = launch[0];
  if (std::holds_alternative<passes::SortStep>(first.work)) {
    described.kind = StepKind::sort;
  } else if (first.calls_library()) {
    described.kind =
        std::holds_alternative<passes::GemmStep>(first.work) ? StepKind::gemm : StepKind::dnn;
  } else if (hardware.is_gpu()) {
    described.source = cuda::generate(launch)[0].complete_source();
  }
  return described;
}

}  // namespace sinter::backend
