#include "backend/api/preview.hpp"

#include "backend/cuda/codegen/codegen.hpp"
#include "graph/base/api_scope.hpp"
#include "graph/node.hpp"
#include "passes/ir/loop.hpp"

namespace sinter::backend {

Device device_of_pending(std::span<const Array> arrays) {
  std::optional<Device> found;
  for (const Array& array : arrays) {
    // This also gives a deferred array its node, which cannot be done under a lock.
    if (graph::Access::node(array)->evaluated) continue;
    if (found && found != array.device()) {
      graph::fail<DeviceError>("the arrays are on both {} and {}; take one device at a time",
                               *found, array.device());
    }
    found = array.device();
  }
  return found ? *found : arrays.empty() ? default_device() : arrays[0].device();
}

Step describe(const passes::Plan& plan, passes::Launch launch) {
  Step described{StepKind::kernel,
                 launch[0].name,
                 total(launch, &passes::Step::bytes_read),
                 total(launch, &passes::Step::bytes_written),
                 {}};
  if (const auto* call = std::get_if<passes::CallStep>(&launch[0].work))
    described.kind = call->kind;
  if (const passes::LoopPlan* loop = loop_of(launch[0])) {
    described.kind = StepKind::loop;
    const std::vector<passes::Launch> each_pass = launches(loop->pass);
    if (each_pass.size() == 1) described.source = describe(loop->pass, each_pass[0]).source;
  }
  const bool is_generated =
      described.kind == StepKind::kernel || described.kind == StepKind::sparse;
  if (is_generated && plan.hardware.is_gpu() && !launch[0].calls_library())
    described.source = cuda::generate(plan, launch)[0].complete_source();
  return described;
}

}  // namespace sinter::backend
