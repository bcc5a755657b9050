#include "passes/steps/staged_part.hpp"

#include <algorithm>

#include "passes/ir/alias.hpp"
#include "passes/ir/coordinates.hpp"
#include "passes/steps/grid.hpp"

namespace sinter::passes {
namespace {

bool computes_points(const Value& value) {
  return is<graph::Map, graph::Roll, graph::Update>(value.primitive);
}

bool is_about_as_large(const Value& a, const Value& b) {
  return a.size() <= 2 * b.size() && b.size() <= 2 * a.size();
}

// The output that has the most slices and rolls on one path to it, if that is two or more.
std::optional<ValueId> most_shifted_output(const Program& program) {
  PerValue<int> shifts(program.values.size());
  for (const ValueId id : program.values.ids()) {
    const Value& value = program[id];
    if (!computes_points(value) && !graph::is_view(value.primitive)) continue;
    const int own = is<graph::View, graph::Roll>(value.primitive) ? 1 : 0;
    for (const ValueId operand : value.operands) {
      if (is_about_as_large(value, program[operand]))
        shifts[id] = std::max(shifts[id], shifts[operand] + own);
    }
  }
  std::optional<ValueId> leader;
  for (const ValueId output : program.outputs) {
    if (computes_points(program[output]) && shifts[output] > (leader ? shifts[*leader] : 1))
      leader = output;
  }
  return leader;
}

// How the part would find a value in memory, unless it computes it. A view that is off the grid
// counts as an array of its own, so that its start may move from run to run.
std::optional<graph::Layout> layout_as_operand(const Program& program, ValueId id,
                                               const Value& grid) {
  constexpr std::int64_t far_smaller = 64;
  const Value& value = program[id];
  if (computes_points(value) || is<graph::Constant, graph::Iota>(value.primitive))
    return std::nullopt;
  if (!graph::is_view(value.primitive)) return layout_of(value);
  const Value& base = program[beneath_views(program, id)];
  const auto is_small = [&](const Value& any) { return any.size() * far_smaller < grid.size(); };
  if (!is<graph::Stored>(base.primitive))
    return is_small(base) && value.size() < base.size() ? std::optional(layout_of(value))
                                                        : std::nullopt;
  if (is_about_as_large(base, grid) && !is_small(value)) return std::nullopt;
  const std::optional found = try_alias(program, id);
  return found ? std::optional(found->layout) : std::nullopt;
}

// Each result follows on from the operand that it updates, or else from any that is like it.
Table<InputId, std::optional<ValueId>> pair_up(const Program& program,
                                               std::span<const ValueId> results,
                                               std::vector<ValueId> operands) {
  Table<InputId, std::optional<ValueId>> sources(results.size());
  const auto pair = [&](InputId state, ValueId id) {
    const Value &operand = program[id], &result = program[results[number(state)]];
    if (!sources[state] && operand.shape == result.shape && operand.dtype == result.dtype &&
        std::erase(operands, id) > 0)
      sources[state] = id;
  };
  for (const InputId state : sources.ids()) {
    ValueId id = results[number(state)];
    while (is<graph::Update>(program[id].primitive)) id = program[id].operands[0];
    pair(state, id);
  }
  for (const InputId state : sources.ids()) {
    for (const ValueId id : std::vector(operands)) pair(state, id);
  }
  for (const ValueId id : operands) sources.add(id);
  return sources;
}

}  // namespace

std::optional<StagedPart> find_staged_part(const Program& program, std::int64_t least_bytes) {
  constexpr std::size_t most_values = 4000, most_operands = 48;
  const std::optional leader =
      program.values.size() <= most_values ? most_shifted_output(program) : std::nullopt;
  if (!leader) return std::nullopt;
  const Value& grid = program[*leader];
  StagedPart part{.body = {.values = {}, .inputs = {}, .outputs = {}, .guards = program.guards},
                  .sources = {},
                  .results = {}};
  PerValue<bool> is_result(program.values.size());
  std::int64_t bytes = 0;
  for (const ValueId output : program.outputs) {
    const Value& value = program[output];
    if (is_result[output] || !computes_points(value) ||
        !std::ranges::equal(value.shape, grid.shape, is_about))
      continue;
    is_result[output] = true;
    part.results.push_back(output);
    bytes += value.bytes();
  }
  if (bytes < least_bytes) return std::nullopt;

  std::vector<ValueId> operands;
  PerValue<bool> is_needed = needed_for(program, part.results, [&](ValueId id) {
    const bool is_operand = layout_as_operand(program, id, grid).has_value();
    if (is_operand) operands.push_back(id);
    return is_operand;
  });
  if (operands.size() > most_operands) return std::nullopt;
  std::ranges::sort(operands);
  part.sources = pair_up(program, part.results, operands);

  PerValue<ValueId> renamed(program.values.size());
  for (const std::optional<ValueId>& source : part.sources) {
    const InputId input = part.body.inputs.add({});
    if (!source) continue;
    const Value& value = program[*source];
    renamed[*source] = part.body.values.add(
        {.primitive = graph::Stored{layout_as_operand(program, *source, grid).value()},
         .dtype = value.dtype,
         .shape = value.shape,
         .input = input});
    is_needed[*source] = false;
  }
  for (const ValueId id : program.values.ids()) {
    if (!is_needed[id]) continue;
    Value value = program[id];
    for (ValueId& operand : value.operands) operand = renamed[operand];
    renamed[id] = part.body.values.add(std::move(value));
  }
  for (const ValueId result : part.results) part.body.outputs.push_back(renamed[result]);
  return part;
}

}  // namespace sinter::passes
