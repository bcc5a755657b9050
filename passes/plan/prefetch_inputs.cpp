#include "passes/plan/prefetch_inputs.hpp"

#include <algorithm>

namespace sinter::passes {
namespace {

constexpr double early_share_of_cache = 0.25;  // For each kernel, of which several may be waiting.
constexpr double caches_for_a_long_kernel = 4;
constexpr std::size_t most_stretches = 4;  // Each takes three arguments.

bool is_own_input(const Program& program, ValueId id) {
  return is<graph::Stored>(program[id].primitive) &&
         program.inputs[program[id].input].owner == graph::Owner::sinter;
}

// Those that the kernel's blocks go through in order, or that are small.
std::vector<Stretch> stretches_of(const Program& program, const Kernel& kernel) {
  std::vector<Stretch> found;
  for (const Instruction& load : kernel.code) {
    if (load.kind != Instruction::Kind::load || !load.is_plain_access() ||
        !is_own_input(program, load.array))
      continue;
    const auto [low, high] = kernel.reach(load.address);
    const std::int64_t bytes = (high - low + 1) * itemsize(load.dtype);
    if (bytes == kernel.footprint(load))
      found.push_back({load.array, load.address.offset + low, bytes, bytes});
  }
  std::ranges::stable_sort(found, std::greater{}, &Stretch::bytes);
  found.resize(std::min(found.size(), most_stretches));
  return found;
}

}  // namespace

void prefetch_inputs(Plan& plan) {
  const Hardware& hardware = plan.hardware;
  const double cache = hardware.each.cache_bytes * static_cast<double>(hardware.multiprocessors);
  std::int64_t distinct = 0;
  for (const Input& input : plan.program.inputs) distinct += input.bytes;
  // Fewer bytes than these are still there from the last run.
  if (!hardware.overlaps_launches() || static_cast<double>(distinct) < cache) return;
  for (Step& step : plan.steps | std::views::drop(1)) {
    const auto* work = std::get_if<KernelStep>(&step.work);
    if (!work || work->interior || !work->kernel.lengths.empty() ||
        static_cast<double>(step.bytes_read) > caches_for_a_long_kernel * cache)
      continue;
    step.prefetched = stretches_of(plan.program, work->kernel);
    const double part = early_share_of_cache * cache / static_cast<double>(step.bytes_read);
    for (Stretch& stretch : step.prefetched) {
      const auto wanted = static_cast<std::int64_t>(part * static_cast<double>(stretch.bytes));
      if (part < 1 && stretch.bytes > step.bytes_read / 16) stretch.bytes_wanted = wanted;
    }
  }
}

}  // namespace sinter::passes
