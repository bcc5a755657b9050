#include <algorithm>
#include <ostream>

#include <sinter/indexing.hpp>
#include <sinter/inspect.hpp>

#include "backend/api/devices.hpp"
#include "backend/api/evaluator.hpp"
#include "backend/api/lock_of.hpp"
#include "backend/api/preview.hpp"
#include "graph/base/api_scope.hpp"
#include "passes/capture/capture.hpp"
#include "passes/plan/make_plan.hpp"
#include "passes/report/draw.hpp"
#include "passes/report/explain.hpp"

namespace sinter {
namespace {

using backend::DeviceLock;
using backend::Evaluator;

// A GPU that is not here is taken to be as large as an H100.
passes::Hardware hardware_for(std::optional<Target> target, Device device) {
  if (!target) return backend::backend_for(device).hardware();
  if (!target->is_cuda()) return backend::backend_for(Device::cpu()).hardware();
  return {.architecture = target->architecture(), .multiprocessors = 132, .has_libraries = true};
}

// The plan that `eval` would make, with the remarks that a report adds.
passes::Plan plan_for(std::span<const Array> arrays, const Options& options,
                      std::optional<Target> target, const passes::PassObserver& observe = {}) {
  const Device device = backend::device_of_pending(arrays);
  std::optional<passes::Plan> made;
  Evaluator::of(device).inspect(arrays, [&](backend::Snapshot snapshot, auto /*inputs*/) {
    made = make_plan(std::move(snapshot.program), options, hardware_for(target, device), observe);
    made->remarks.merge(snapshot.remarks);
  });
  return std::move(made.value());
}

// A write that can be in place keeps its strides, so of a pending array only a plan can tell.
graph::Layout eventual_layout(const Array& a) {
  if (!a.is_evaluated()) {
    const passes::Plan made = plan_for({&a, 1}, {}, {});
    // It has no output if another thread has evaluated the array meanwhile.
    if (!made.outputs.empty()) return made.outputs[0].layout;
  }
  return std::get<graph::Stored>(graph::Access::node(a)->primitive).layout;
}

// The graph of those of the arrays that are on one device.
passes::Program written_on(Device device, std::span<const Array> arrays) {
  const DeviceLock::Turn turn(backend::lock_of(device));
  graph::Walk walk;
  for (const Array& array : arrays) {
    if (graph::Node& node = *graph::Access::node(array); node.device == device) walk.add(node);
  }
  return passes::capture(walk).program;
}

void append(passes::Program& all, passes::Program part) {
  const auto moved = [by = all.values.size()](passes::ValueId id) {
    return passes::ValueId(passes::number(id) + by);
  };
  for (passes::Value& value : part.values) {
    std::ranges::transform(value.operands, value.operands.begin(), moved);
    all.values.add(std::move(value));
  }
  std::ranges::transform(part.outputs, std::back_inserter(all.outputs), moved);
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
  constexpr std::string_view names[] = {"kernel", "gemm",   "dnn",    "sort",      "loop",
                                        "fft",    "solver", "sparse", "collective"};
  return out << names[static_cast<std::size_t>(kind)];
}

Array named(const Array& a, std::string_view name) {
  if (a.size() == 0) return a;  // It may be the one that all moved-from arrays share.
  graph::Label label = name.empty() ? nullptr : std::make_shared<std::string>(name);
  const DeviceLock::Turn turn(backend::lock_of(a.device()));
  graph::Access::node(a)->label = std::move(label);
  return a;
}

std::string to_dot(const std::vector<Array>& arrays) {
  const graph::ApiScope scope("to_dot");
  // A deferred array must get its node before any lock is taken.
  for (const Array& array : arrays) graph::Access::node(array);
  std::vector<Device> seen;
  passes::Program all;
  for (const Array& array : arrays) {
    const Device device = graph::Access::node(array)->device;
    if (std::ranges::find(seen, device) == seen.end())
      append(all, written_on(seen.emplace_back(device), arrays));
  }
  return passes::to_dot(all);
}

bool is_contiguous(const Array& a, Order order) {
  const graph::ApiScope scope("is_contiguous");
  if (a.size() == 0) return true;
  const graph::Layout layout = eventual_layout(a);
  if (order == Order::c) return graph::is_row_major(layout, a.shape());
  const auto reversed = [](const Shape& values) { return Shape(std::views::reverse(values)); };
  return graph::is_row_major({layout.offset, reversed(layout.strides)}, reversed(a.shape()));
}

Plan plan(const std::vector<Array>& arrays, const Options& options, std::optional<Target> target) {
  const graph::ApiScope scope("plan");
  const passes::Plan made = plan_for(arrays, options, target);

  Plan shown;
  for (const passes::Launch launch : launches(made))
    shown.steps_.push_back(backend::describe(made, launch));
  shown.explanation_ = passes::explain(made);
  shown.dot_ = passes::to_dot(made);
  return shown;
}

std::vector<Picture> pictures(const std::vector<Array>& arrays, const Options& options,
                              std::optional<Target> target) {
  const graph::ApiScope scope("pictures");
  std::vector<Picture> all;
  const passes::Plan made = plan_for(
      arrays, options, target,
      [&](const char* stage, const passes::Program& now) { all.push_back({stage, to_dot(now)}); });
  all.push_back({"plan", to_dot(made)});
  return all;
}

}  // namespace sinter
