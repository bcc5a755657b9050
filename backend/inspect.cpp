#include <ostream>

#include <sinter/indexing.hpp>
#include <sinter/inspect.hpp>

#include "backend/backend.hpp"
#include "backend/cuda/codegen.hpp"
#include "graph/operation.hpp"
#include "passes/dot.hpp"
#include "passes/explain.hpp"
#include "passes/libraries.hpp"
#include "passes/ownership.hpp"

namespace sinter {
namespace {

// A GPU that is not here is taken to be as large as an H100, and to have libraries that take all.
class WillingLibraries final : public passes::Libraries {
 public:
  bool has_cudnn() override { return true; }
  std::optional<std::int64_t> workspace_for(const passes::GemmStep& /*gemm*/,
                                            bool /*fast_math*/) override {
    return 0;
  }
  std::optional<std::int64_t> workspace_for(const passes::Layer& /*layer*/,
                                            bool /*fast_math*/) override {
    return 0;
  }
};

passes::Hardware hardware_for(std::optional<Target> target, Device device) {
  if (!target) return backend::backend_for(device).hardware();
  if (!target->is_cuda()) return backend::backend_for(Device::cpu()).hardware();
  static auto* const libraries = new WillingLibraries;
  return {target->architecture(), 132, libraries};
}

Step describe(passes::Launch launch, const passes::Hardware& hardware) {
  Step described{StepKind::kernel, launch[0].name, 0, 0, {}};
  for (const passes::Step& step : launch) {
    described.bytes_read += step.bytes_read;
    described.bytes_written += step.bytes_written;
  }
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

passes::Plan plan_for(const passes::Walk& walk, const Options& options,
                      const passes::Hardware& hardware) {
  passes::Capture captured = capture(walk);
  settle_ownership(captured);
  return make_plan(std::move(captured.program), options, hardware);
}

}  // namespace

Target Target::cuda(int architecture) {
  if (architecture < 75 || architecture > 999) {
    throw ValueError(fmt::format(
        "Target::cuda: {} is not a supported architecture; give 75 or later, such as 90 for sm_90",
        architecture));
  }
  return Target(architecture);
}

std::ostream& operator<<(std::ostream& out, StepKind kind) {
  constexpr std::string_view names[] = {"kernel", "gemm", "dnn", "sort"};
  return out << names[static_cast<std::size_t>(kind)];
}

std::string to_dot(const std::vector<Array>& arrays) {
  const std::scoped_lock lock(backend::evaluation_lock());
  return passes::to_dot(capture(passes::Walk(arrays)).program);
}

bool is_contiguous(const Array& a, Order order) {
  const graph::Operation operation("is_contiguous");
  if (a.size() == 0) return true;
  const std::scoped_lock lock(backend::evaluation_lock());
  // A write that can be in place keeps its strides, so only a plan can tell.
  const passes::Plan made = plan_for(passes::Walk({&a, 1}), {}, hardware_for({}, a.device()));
  const graph::Layout& layout = made.outputs[0].layout;
  if (order == Order::c) return graph::is_row_major(layout, a.shape());
  const auto reversed = [](const Shape& values) { return Shape(std::views::reverse(values)); };
  return graph::is_row_major({layout.offset, reversed(layout.strides)}, reversed(a.shape()));
}

Plan plan(const std::vector<Array>& arrays, const Options& options, std::optional<Target> target) {
  const graph::Operation operation("plan");
  const std::scoped_lock lock(backend::evaluation_lock());
  passes::Walk walk;
  std::optional<Device> device;
  for (const Array& array : arrays) {
    if (array.is_evaluated()) continue;
    if (device && device != array.device()) {
      graph::fail<DeviceError>("the arrays are on both {} and {}; plan for one device at a time",
                               *device, array.device());
    }
    device = array.device();
    walk.add(*graph::Access::node(array));
  }
  if (!device) device = arrays.empty() ? default_device() : arrays[0].device();
  const passes::Hardware hardware = hardware_for(target, *device);
  const passes::Plan made = plan_for(walk, options, hardware);

  Plan shown;
  for (const passes::Launch launch : launches(made))
    shown.steps_.push_back(describe(launch, hardware));
  shown.explanation_ = passes::explain(made, hardware);
  shown.dot_ = passes::to_dot(made, hardware);
  return shown;
}

}  // namespace sinter
