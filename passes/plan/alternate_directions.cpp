#include "passes/plan/alternate_directions.hpp"

#include <algorithm>

namespace sinter::passes {
namespace {

GpuSchedule* gpu_schedule(Step& step) {
  auto* work = std::get_if<KernelStep>(&step.work);
  return work ? std::get_if<GpuSchedule>(&work->schedule) : nullptr;
}

bool may_reverse(Step& step) {
  const GpuSchedule* schedule = gpu_schedule(step);
  if (!schedule || schedule->prefetch || schedule->tiling || schedule->tally) return false;
  const Kernel& kernel = std::get<KernelStep>(step.work).kernel;
  return kernel.traversal != Traversal::columns && schedule->sharing == Sharing::none &&
         kernel.partials() == 0 && !kernel.in_order && step.overwrites.empty();
}

bool touches(const Step& step, ValueId array) {
  return std::ranges::count(step.reads, array) + std::ranges::count(step.writes, array) > 0;
}

}  // namespace

void alternate_directions(Plan& plan, const Hardware& hardware) {
  // Each half of a large GPU keeps its own copy of what it reads.
  const auto cached =
      static_cast<std::int64_t>(hardware.each.cache_bytes / 2) * hardware.multiprocessors;
  for (std::size_t next = 1; next < plan.steps.size(); ++next) {
    Step& before = plan.steps[next - 1];
    Step& step = plan.steps[next];
    if (!gpu_schedule(before) || gpu_schedule(before)->backwards || !may_reverse(step)) continue;
    for (std::size_t read = 0; read < step.reads.size(); ++read) {
      if (step.bytes_of_reads[read] > cached && touches(before, step.reads[read]))
        gpu_schedule(step)->backwards = true;
    }
  }
}

}  // namespace sinter::passes
