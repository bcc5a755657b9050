#include "passes/steps/fuse_stages.hpp"

#include <algorithm>

#include "passes/rewrite/cse.hpp"
#include "passes/rewrite/simplify.hpp"
#include "passes/steps/stencil_plan.hpp"

namespace sinter::passes {
namespace {

// A plan is tied to the starts of its slices. If they keep moving, the ordinary plan serves all.
constexpr std::size_t most_tied_plans = 3;

double cache_bytes_of(const Hardware& hardware) {
  return hardware.each.cache_bytes * static_cast<double>(hardware.multiprocessors);
}

// Each output follows on from the input that it updates, or else from any that is like it.
States states_of(const Program& program) {
  States states(program.values.size());
  std::vector<bool> has_input(program.outputs.size());
  const auto pair = [&](std::size_t state, ValueId id) {
    const Value &input = program[id], &output = program[program.outputs[state]];
    if (has_input[state] || states[id] || !is<graph::Stored>(input.primitive) ||
        input.shape != output.shape || input.dtype != output.dtype)
      return;
    states[id] = state;
    has_input[state] = true;
  };
  for (std::size_t state = 0; ValueId id : program.outputs) {
    while (is<graph::Update>(program[id].primitive)) id = program[id].operands[0];
    pair(state++, id);
  }
  for (std::size_t state = 0; state < has_input.size(); ++state) {
    for (const ValueId id : program.values.ids()) pair(state, id);
  }
  return states;
}

// A view of any other input becomes an input itself. Its start is then a plain offset, and may move
// from run to run, as that of `pulse(step)` does.
Program with_constant_views_adopted(Program program) {
  const States states = states_of(program);
  for (const ValueId id : program.values.ids()) {
    const std::optional found = try_alias(program, id);
    if (!found || states[found->base] || !is<graph::Stored>(program[found->base].primitive))
      continue;
    Value& view = program.values[id];
    view.input = program[found->base].input;
    view.primitive = graph::Stored{found->layout};
    view.operands.clear();
  }
  return dce(std::move(program));
}

// A tile's warps lie along the last axis, so they would read a transposed grid slowly.
bool lies_across(const Value& value) {
  const auto* stored = value.as<graph::Stored>();
  const auto is_long = [](std::int64_t extent) { return extent > 1; };
  return stored && std::ranges::count_if(value.shape, is_long) > 1 &&
         std::abs(stored->layout.strides.end()[-1]) > 1;
}

}  // namespace

bool may_fuse_stages(const Program& program, const Options& options, const Hardware& hardware) {
  const auto is_plain = [](const Value& value) {
    return is<graph::Stored, graph::Constant, graph::Iota, graph::Map, graph::View, graph::Reshape,
              graph::Roll, graph::Update>(value.primitive);
  };
  // The caller's memory must be written where it is.
  const auto is_ours = [](const Input& input) { return input.owner == graph::Owner::sinter; };
  const auto shifts = [](const Value& value) {
    return is<graph::View, graph::Roll>(value.primitive);
  };
  std::int64_t bytes = 0;
  for (const ValueId output : program.outputs) bytes += program[output].bytes();
  return hardware.is_gpu() && options.fuse && program.memory == Memory::ample &&
         4 * static_cast<double>(bytes) >= cache_bytes_of(hardware) && program.lengths.empty() &&
         (!program.guards || program.guards->earlier_plans() < most_tied_plans) &&
         std::ranges::all_of(program.values, is_plain) &&
         std::ranges::count_if(program.values, shifts) > 1 &&
         std::ranges::all_of(program.inputs, is_ours);
}

std::optional<Plan> fuse_stages(Program program, const Plan& ordinary) {
  // Such a kernel takes longer to compile, which work that the cache holds would not repay.
  const std::int64_t moved =
      total(ordinary.steps, &Step::bytes_read) + total(ordinary.steps, &Step::bytes_written);
  if (static_cast<double>(moved) < cache_bytes_of(ordinary.hardware)) return std::nullopt;
  program = with_constant_views_adopted(dce(cse(simplify(std::move(program)))));
  if (std::ranges::any_of(program.values, lies_across)) return std::nullopt;
  try {
    Plan plan = plan_as_stencil(program, states_of(program), ordinary, 1);
    for (const Value& value : program.values) {
      if (!is<graph::Stored>(value.primitive))
        for_each_offset(value.primitive, std::mem_fn(&SymInt::pinned));
    }
    return plan;
  } catch (const NotAStencil&) {
    return std::nullopt;
  }
}

}  // namespace sinter::passes
