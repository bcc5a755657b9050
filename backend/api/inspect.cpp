#include <ostream>

#include <sinter/indexing.hpp>
#include <sinter/inspect.hpp>

#include "backend/api/preview.hpp"
#include "backend/runtime/backend.hpp"
#include "graph/base/api_scope.hpp"
#include "passes/capture/capture.hpp"
#include "passes/report/draw.hpp"
#include "passes/report/explain.hpp"
#include "passes/report/widenings.hpp"

namespace sinter {
namespace {

// A GPU that is not here is taken to be as large as an H100.
passes::Hardware hardware_for(std::optional<Target> target, Device device) {
  if (!target) return backend::backend_for(device).hardware();
  if (!target->is_cuda()) return backend::backend_for(Device::cpu()).hardware();
  return {.architecture = target->architecture(), .multiprocessors = 132, .has_libraries = true};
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

Array named(const Array& a, std::string_view name) {
  if (a.size() == 0) return a;  // It may be the one that all moved-from arrays share.
  graph::Label label = name.empty() ? nullptr : std::make_shared<std::string>(name);
  const std::scoped_lock lock(backend::evaluation_lock());
  graph::Access::node(a)->label = std::move(label);
  return a;
}

std::string to_dot(const std::vector<Array>& arrays) {
  const graph::ApiScope scope("to_dot");
  const std::scoped_lock lock(backend::evaluation_lock());
  return passes::to_dot(passes::capture(graph::Walk(arrays)).program);
}

bool is_contiguous(const Array& a, Order order) {
  const graph::ApiScope scope("is_contiguous");
  if (a.size() == 0) return true;
  const std::scoped_lock lock(backend::evaluation_lock());
  // A write that can be in place keeps its strides, so only a plan can tell.
  const passes::Plan made =
      backend::plan_for(graph::Walk({&a, 1}), {}, hardware_for({}, a.device()));
  const graph::Layout& layout = made.outputs[0].layout;
  if (order == Order::c) return graph::is_row_major(layout, a.shape());
  const auto reversed = [](const Shape& values) { return Shape(std::views::reverse(values)); };
  return graph::is_row_major({layout.offset, reversed(layout.strides)}, reversed(a.shape()));
}

Plan plan(const std::vector<Array>& arrays, const Options& options, std::optional<Target> target) {
  const graph::ApiScope scope("plan");
  const std::scoped_lock lock(backend::evaluation_lock());
  const backend::Pending pending(arrays);
  const passes::Hardware hardware = hardware_for(target, pending.device);
  passes::Plan made = backend::plan_for(pending.walk, options, hardware);
  made.remarks.merge(passes::widenings(pending.walk));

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
  const std::scoped_lock lock(backend::evaluation_lock());
  const backend::Pending pending(arrays);
  const passes::Hardware hardware = hardware_for(target, pending.device);
  std::vector<Picture> all;
  const passes::Plan made = backend::plan_for(
      pending.walk, options, hardware,
      [&](const char* stage, const passes::Program& now) { all.push_back({stage, to_dot(now)}); });
  all.push_back({"plan", to_dot(made)});
  return all;
}

}  // namespace sinter
