#include "passes/share_launches.hpp"

#include <algorithm>
#include <map>

#include "passes/dependencies.hpp"
#include "passes/gpu/small_schedule.hpp"

namespace sinter::passes {
namespace {

using Kind = Instruction::Kind;
using Likeness = std::vector<std::int64_t>;

// Sharing keeps what the kernels read and write alive together, so both are bounded.
constexpr std::int64_t largest_intermediate = 8 << 20;
constexpr std::int64_t most_bytes_written = 256 << 20;

bool may_share(const Plan& plan, const Step& step, const Hardware& hardware) {
  const auto* work = std::get_if<KernelStep>(&step.work);
  if (!work || !is_small(work->kernel, hardware) || work->kernel.in_order) return false;
  if (const auto* schedule = std::get_if<GpuSchedule>(&work->schedule);
      schedule && schedule->sharing != Sharing::none) {
    return false;
  }
  return std::ranges::all_of(step.reads, [&](ValueId read) {
    return is<graph::Stored>(plan.program[read].recipe) ||
           plan.program[read].bytes() <= largest_intermediate;
  });
}

// What decides a small kernel's source.
Likeness likeness(const KernelStep& work) {
  const Kernel& kernel = work.kernel;
  const auto* gpu = std::get_if<GpuSchedule>(&work.schedule);
  Likeness words;
  const auto add = [&](auto... parts) { (words.push_back(static_cast<std::int64_t>(parts)), ...); };
  add(kernel.traversal, kernel.kept_axes, kernel.extents.size());
  if (gpu) {
    add(gpu->lanes, gpu->items, gpu->row_threads, gpu->kept_threads, gpu->hold_rows,
        gpu->wide_index);
  }
  for (const Instruction& any : kernel.code) {
    add(any.kind, any.dtype, any.op, any.combiner, any.level, any.guard.has_value(),
        any.displacement.has_value());
    any.for_each_input(add);
    for (const std::int64_t stride : any.address.strides) add(stride == 0, stride == 1);
    if (gpu && any.accesses_memory()) add(is_vector_access(kernel, *gpu, any));
  }
  return words;
}

// At least the size of the kernel's row in the table of arguments.
std::int64_t argument_bytes(const KernelStep& work) {
  const auto* gpu = std::get_if<GpuSchedule>(&work.schedule);
  const std::int64_t index = gpu && gpu->wide_index ? 8 : 4;
  std::int64_t bytes = 24 + 16 * std::ssize(work.kernel.extents);
  for (const Instruction& any : work.kernel.code) {
    if (any.kind == Kind::parameter) bytes += itemsize(any.dtype);
    if (any.has_address()) bytes += any.kind == Kind::within ? 2 * index : 8;
    if (any.kind == Kind::check) bytes += 24;
    for (const std::int64_t stride : any.address.strides)
      bytes += stride == 0 || stride == 1 ? 0 : index;
  }
  return bytes;
}

// For each step, those that it must follow.
Table<GroupId, std::vector<GroupId>> predecessors(const Plan& plan) {
  Table<GroupId, std::vector<GroupId>> all;
  std::map<ValueId, GroupId> writer;
  std::map<ValueId, std::vector<GroupId>> readers;
  for (const Step& step : plan.steps) {
    const GroupId id =
        all.add(step.overwrites ? readers[*step.overwrites] : std::vector<GroupId>());
    for (const ValueId read : step.reads) {
      if (const auto found = writer.find(read); found != writer.end())
        all[id].push_back(found->second);
      readers[read].push_back(id);
    }
    for (const ValueId write : step.writes) writer[write] = id;
  }
  return all;
}

// Steps at one depth are independent, and joining them can make no cycle.
Table<GroupId, GroupId> choose_leaders(const Plan& plan, const Hardware& hardware,
                                       const Table<GroupId, std::vector<GroupId>>& before) {
  std::map<std::size_t, std::vector<GroupId>> by_depth;
  Table<GroupId, std::size_t> depth(before.size());
  Table<GroupId, GroupId> leaders;
  for (const GroupId id : before.ids()) {
    for (const GroupId earlier : before[id]) depth[id] = std::max(depth[id], depth[earlier] + 1);
    if (may_share(plan, plan.steps[number(id)], hardware)) by_depth[depth[id]].push_back(id);
    leaders.add(id);
  }

  struct Launch {
    GroupId leader;
    std::int64_t argument_bytes = 0;
    std::int64_t bytes_written = 0;
  };
  for (const auto& [_, independent] : by_depth) {
    if (independent.size() == 1) continue;
    std::map<Likeness, Launch> open;
    for (const GroupId id : independent) {
      const Step& step = plan.steps[number(id)];
      const auto& work = std::get<KernelStep>(step.work);
      const Launch alone{id, argument_bytes(work), step.bytes_written};
      Launch& launch = open.try_emplace(likeness(work), Launch{id}).first->second;
      launch.argument_bytes += alone.argument_bytes;
      launch.bytes_written += alone.bytes_written;
      if (launch.argument_bytes > most_argument_bytes ||
          launch.bytes_written > most_bytes_written) {
        launch = alone;
      }
      leaders[id] = launch.leader;
    }
  }
  return leaders;
}

}  // namespace

void share_launches(Plan& plan, const Hardware& hardware) {
  if (plan.steps.size() < 2) return;
  const Table<GroupId, std::vector<GroupId>> before = predecessors(plan);
  const Table<GroupId, GroupId> leaders = choose_leaders(plan, hardware, before);
  if (std::ranges::equal(leaders, leaders.ids())) return;

  Dependencies dependencies;
  Table<GroupId, std::vector<GroupId>> parts(leaders.size());
  for (const GroupId id : leaders.ids()) {
    dependencies.add();
    parts[leaders[id]].push_back(id);
    for (const GroupId earlier : before[id]) dependencies.connect(leaders[earlier], leaders[id]);
  }
  std::vector<Step> steps;
  steps.reserve(plan.steps.size());
  for (const GroupId leader : dependencies.order()) {
    for (const GroupId id : parts[leader]) {
      steps.push_back(std::move(plan.steps[number(id)]));
      steps.back().joins_previous = id != leader;
    }
  }
  plan.steps = std::move(steps);
}

}  // namespace sinter::passes
