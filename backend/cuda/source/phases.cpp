#include "backend/cuda/source/phases.hpp"

#include <algorithm>

namespace sinter::cuda {

using passes::Instruction;
using passes::Level;
using passes::Ref;
using Kind = Instruction::Kind;

namespace {

// A correctly rounded quotient or root has a branch for rare operands.
bool branches(const Instruction& any) {
  return any.kind == Kind::apply && any.level != Level::uniform &&
         (any.op == graph::Op::divide || any.op == graph::Op::sqrt);
}

// The lanes then run side by side between the branches, and share their constants. With more items
// or branches, the values that wait would take too many registers.
bool groups_branches(const passes::Kernel& kernel, const passes::GpuSchedule& schedule) {
  constexpr std::ptrdiff_t most_branches = 4;
  return kernel.traversal == passes::Traversal::elementwise && schedule.items == 1 &&
         schedule.lanes > 1 && std::ranges::count_if(kernel.code, branches) <= most_branches;
}

}  // namespace

bool is_collective(const passes::Kernel& kernel, const passes::GpuSchedule& schedule, Ref ref) {
  const Instruction& any = kernel[ref];
  if (any.kind == Kind::scan) return true;
  return schedule.shares_reciprocals && any.kind == Kind::apply && any.op == graph::Op::divide &&
         any.dtype == float32 && any.level == Level::element &&
         kernel[any.operands[1]].level != Level::element;
}

std::vector<Phase> phases(const passes::Kernel& kernel, const passes::GpuSchedule& schedule,
                          const passes::Section& section) {
  const bool ends_at_branches = groups_branches(kernel, schedule);
  const auto ends_phase = [&](Ref ref) {
    return kernel[ref].kind == Kind::load || is_collective(kernel, schedule, ref) ||
           (ends_at_branches && branches(kernel[ref]));
  };

  // These go as early as they can.
  passes::Table<Ref, std::size_t> phase_of(kernel.code.size());
  passes::Table<Ref, std::size_t> usable_from(kernel.code.size());
  std::size_t last = 0;
  for (const Ref ref : section.code) {
    kernel[ref].for_each_input(
        [&](Ref input) { phase_of[ref] = std::max(phase_of[ref], usable_from[input]); });
    usable_from[ref] = phase_of[ref] + (ends_phase(ref) ? 1 : 0);
    last = std::max(last, usable_from[ref]);
  }
  // The rest go as late as they can, which holds the fewest registers.
  std::vector<Phase> all(last + 1);
  passes::Table<Ref, std::size_t> first_needed(kernel.code.size(), last);
  for (const Ref ref : section.code | std::views::reverse) {
    const std::size_t phase = ends_phase(ref) ? phase_of[ref] : first_needed[ref];
    all[phase].push_back(ref);
    kernel[ref].for_each_input(
        [&](Ref input) { first_needed[input] = std::min(first_needed[input], phase); });
  }
  for (Phase& phase : all) std::ranges::reverse(phase);
  return all;
}

}  // namespace sinter::cuda
