// Times every candidate schedule of each kernel beside the cost model's estimate, to show where the
// model chooses badly. Unlike the other benchmarks, it uses the library's internals.
#include <algorithm>
#include <iostream>
#include <map>

#include <fmt/core.h>

#include <sinter/sinter.hpp>

#include "backend/api/devices.hpp"
#include "passes/capture/capture.hpp"
#include "passes/plan/make_plan.hpp"
#include "passes/schedule/candidates.hpp"
#include "passes/schedule/cost.hpp"
#include "timing.hpp"
#include "workloads.hpp"

namespace sn = sinter;
namespace passes = sinter::passes;

namespace bench {
namespace {

constexpr const char* usage = R"(usage: sinter_schedules WORKLOAD
       sinter_schedules sum|softmax ITEMSIZE AXIS ROWS COLUMNS
)";

Arrays results_of(const std::vector<std::string>& arguments) {
  InputSource source(1);
  if (arguments.size() == 5 && (arguments[0] == "sum" || arguments[0] == "softmax")) {
    const std::map<std::string, sn::DType> floats{
        {"2", sn::float16}, {"4", sn::float32}, {"8", sn::float64}};
    const sn::Shape shape{std::stoll(arguments[3]), std::stoll(arguments[4])};
    const sn::Array x = source.uniform(shape, floats.at(arguments[1])).array();
    const int axis = std::stoi(arguments[2]);
    return {arguments[0] == "sum" ? sum(x, axis) : sn::nn::softmax(x, axis)};
  }
  for (const Workload& workload : workloads()) {
    if (arguments != std::vector{workload.name}) continue;
    const Problem problem = workload.set_up(source);
    return problem.build(problem.timed_inputs);
  }
  throw std::invalid_argument("there is no such workload");
}

// The plan has one step.
void time_candidates(passes::Plan plan, sn::backend::Bindings memory, sn::backend::Backend& gpu) {
  passes::Step& step = plan.steps[0];
  auto& work = std::get<passes::KernelStep>(step.work);
  work.interior.reset();
  const passes::CostAnalysis analysis(work.kernel);
  const bool wide_index = std::get<passes::GpuSchedule>(work.schedule).wide_index;
  const auto estimate = [&](const passes::GpuSchedule& schedule) {
    return estimated_clocks(work.kernel, analysis, schedule, gpu.hardware());
  };
  std::vector<passes::GpuSchedule> all = candidates(work.kernel, analysis, gpu.hardware());
  std::ranges::stable_sort(all, {}, estimate);

  step.workspace = memory.slots.add({});
  fmt::print("{}\n    clocks        us\n", step.name);
  for (passes::GpuSchedule& schedule : all) {
    schedule.wide_index = wide_index;
    work.schedule = schedule;
    const sn::graph::BufferRef workspace =
        gpu.memory().allocate(workspace_of(work.kernel, schedule).bytes + 1);
    memory.slots[*step.workspace] = workspace.get();
    const sn::backend::Command launch = gpu.prepare(plan, launches(plan));
    const double seconds = median_seconds([&] { launch(memory); }, sn::synchronize, 1e-3);
    fmt::print("{:10.0f}{:10.1f}  {}\n", estimate(schedule), seconds * 1e6,
               describe(work.kernel, schedule));
  }
}

void time_plan(const Arrays& results) {
  sn::backend::Backend& gpu = sn::backend::backend_for(sn::default_device());
  const sn::graph::Walk walk(results);
  const passes::Plan plan = make_plan(passes::capture(walk).program, {}, gpu.hardware());
  const sn::graph::Variables none;
  sn::backend::Bindings memory{plan, none, {}, sn::backend::CheckFlow(plan).make(gpu)};
  std::vector<sn::graph::BufferRef> allocated;
  for (const passes::Slot& slot : plan.slots) {
    memory.slots.add(slot.input ? walk.inputs()[passes::number(*slot.input)]
                                : allocated.emplace_back(gpu.memory().allocate(slot.bytes)).get());
  }
  passes::Plan alone = plan;
  for (const passes::Step& step : plan.steps) {
    alone.steps = {step};
    alone.steps[0].joins_previous = alone.steps[0].follows_previous = false;
    if (std::holds_alternative<passes::KernelStep>(step.work)) time_candidates(alone, memory, gpu);
    gpu.prepare(alone, launches(alone))(memory);
  }
  sn::synchronize();
}

}  // namespace
}  // namespace bench

int main(int argc, char** argv) try {
  if (!sn::default_device().is_cuda()) throw std::runtime_error("this needs a GPU");
  bench::time_plan(bench::results_of({argv + 1, argv + argc}));
} catch (const std::logic_error& error) {
  std::cerr << error.what() << '\n' << bench::usage;
  return 2;
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
