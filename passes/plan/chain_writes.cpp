#include "passes/plan/chain_writes.hpp"

#include <algorithm>

#include "passes/schedule/small_schedule.hpp"

namespace sinter::passes {
namespace {

// These bound the time to compile, and the waits between turns.
constexpr std::size_t most_turns = 8;
constexpr std::size_t most_instructions = 600;

const Kernel& kernel_of(const Step& step) { return std::get<KernelStep>(step.work).kernel; }

bool may_take_turns(Launch launch, const Hardware& hardware) {
  const auto* work = std::get_if<KernelStep>(&launch[0].work);
  if (launch.size() > 1 || !work || !is_small(work->kernel, hardware)) return false;
  const auto stands_alone = [](const Instruction& any) {
    return any.custom || (any.kind == Instruction::Kind::store && any.op != graph::Op::copy);
  };
  if (std::ranges::any_of(work->kernel.code, stands_alone)) return false;
  const auto* gpu = std::get_if<GpuSchedule>(&work->schedule);
  return !gpu || (gpu->sharing == Sharing::none && gpu->block_threads() == usual_block &&
                  !gpu->wide_index && gpu->blocks() <= 2 * hardware.multiprocessors);
}

// Other runs of small kernels are left to share their code with other plans.
bool updates(const Program& program, const Step& step) {
  return std::ranges::any_of(step.computed, [&](ValueId id) {
    const Value& value = program[id];
    return value.in_place ||
           (is<graph::Update>(value.primitive) && value.whole_copy == CopyReason::overlap);
  });
}

}  // namespace

void chain_writes(Plan& plan) {
  std::size_t turns = 0;  // Of the launch that is open.
  std::size_t instructions = 0;
  bool has_updates = false;
  for (std::size_t next = 0; const Launch launch : launches(plan)) {
    Step& step = plan.steps[std::exchange(next, next + launch.size())];
    if (!may_take_turns(launch, plan.hardware)) {
      turns = 0;
      continue;
    }
    const bool is_update = updates(plan.program, step);
    const std::size_t own = kernel_of(step).code.size();
    step.follows_previous = turns > 0 && turns < most_turns &&
                            instructions + own <= most_instructions && (has_updates || is_update);
    if (!step.follows_previous)
      std::tie(turns, instructions, has_updates) = std::tuple(0, 0, false);
    ++turns;
    instructions += own;
    has_updates |= is_update;
  }
}

}  // namespace sinter::passes
