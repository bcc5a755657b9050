#include "calls/sort/step.hpp"

#include <algorithm>
#include <bit>

#include <fmt/core.h>

namespace sinter::passes {
namespace {

using graph::ceil_div;

// An odd count keeps the threads' elements in different banks of shared memory.
SortStep::Merging merging_for(const SortStep& step) {
  const std::int64_t most_items = itemsize(step.dtype) > 8 ? 9 : 17;
  const auto wanted = std::bit_ceil(static_cast<std::uint64_t>(ceil_div(step.length, most_items)));
  const auto team = static_cast<int>(std::min<std::uint64_t>(wanted, SortStep::Merging::threads));
  const auto items = static_cast<int>(std::min(ceil_div(step.length, team) | 1, most_items));
  const auto tiles = static_cast<std::uint64_t>(ceil_div(step.length, std::int64_t{team} * items));
  return {.items = items, .team = team, .passes = static_cast<int>(std::bit_width(tiles - 1))};
}

std::int64_t workspace_for_merging(const SortStep& step) {
  if (step.merging.passes == 0) return 0;
  if (!step.sort.gives_positions) return step.key_bytes();
  return 2 * step.key_bytes() + step.lines * step.length * itemsize(int64);
}

// Only CUB knows what it needs beyond a copy of one line: tables of under a byte an element.
std::int64_t workspace_for_radix(const SortStep& step) {
  const std::int64_t key = itemsize(step.dtype);
  const std::int64_t copies = step.sort.gives_positions ? 2 * (key + itemsize(uint32)) : key;
  return step.length * (copies + 1) + (1 << 20);
}

// Each team has a line's keys, and two copies of them with their positions.
std::int64_t workspace_for_cpu(const SortStep& step) {
  const std::int64_t entry = itemsize(step.dtype) <= 4 && step.length >> 32 == 0 ? 8 : 16;
  const std::int64_t for_a_team = ceil_div(step.length * (8 + 2 * entry) + 8, 64) * 64;
  return std::min(step.lines, SortStep::most_cpu_teams) * for_a_team;
}

}  // namespace

SortStep sort_step(const Program& program, ValueId id, const Hardware& hardware) {
  const Value& call = program[id];
  const std::int64_t length = call.shape[call.shape.size() - 1];
  SortStep step{*call.as<graph::Sort>(),
                program[call.operands[0]].dtype,
                call.size() / length,
                length,
                alias(program, call.operands[0]),
                id};
  if (!hardware.is_gpu()) {
    step.sort.radix_bits = 0;
    step.workspace_bytes = workspace_for_cpu(step);
  } else if (step.sort.radix_bits > 0) {
    step.workspace_bytes = workspace_for_radix(step);
  } else {
    step.merging = merging_for(step);
    step.workspace_bytes = workspace_for_merging(step);
  }
  return step;
}

std::string describe(const SortStep& step) {
  std::string text =
      fmt::format("{} line{} of {}", step.lines, step.lines > 1 ? "s" : "", step.length);
  const auto [items, team, passes] = step.merging;
  if (step.sort.radix_bits > 0) text += fmt::format("; by radix on {} bits", step.sort.radix_bits);
  if (items > 0) text += fmt::format("; merged in tiles of {} x {}", team, items);
  if (passes > 0) text += fmt::format(", and in {} more pass{}", passes, passes > 1 ? "es" : "");
  return text;
}

}  // namespace sinter::passes
