#include "passes/steps/fuse_stages.hpp"

#include <algorithm>

#include "passes/rewrite/cse.hpp"
#include "passes/rewrite/simplify.hpp"
#include "passes/steps/make_stencil.hpp"
#include "passes/steps/schedule_steps.hpp"
#include "passes/steps/staged_part.hpp"
#include "passes/steps/stencil_call.hpp"
#include "passes/steps/step_costs.hpp"

namespace sinter::passes {
namespace {

// Whether its bits may depend on what it is fused with, as those of a sum of floats do.
bool may_round_otherwise(const Value& value) {
  using graph::Combiner;
  const auto* reduce = value.as<graph::Reduce>();
  const bool picks =
      reduce && (reduce->combiner == Combiner::min || reduce->combiner == Combiner::max);
  const auto* scatter = value.as<graph::Scatter>();
  const bool combines = (reduce && !picks) || is<graph::Scan>(value.primitive) ||
                        (scatter && scatter->op != graph::Op::copy);
  return is_call(value.primitive) || (combines && graph::is_inexact(value.dtype));
}

// Whether stages fuse depends on the plans that came before, so it must change no result.
bool may_fuse_stages(const Program& program, const Options& options, const Hardware& hardware) {
  // A plan is tied to the starts of its slices. If they keep moving, an ordinary plan serves all.
  constexpr std::size_t most_tied_plans = 6;
  // The caller's memory must be written where it is.
  const auto is_ours = [](const Input& input) { return input.owner == graph::Owner::sinter; };
  return hardware.is_gpu() && options.fuse && program.memory == Memory::ample &&
         program.lengths.empty() && std::ranges::none_of(program.values, may_round_otherwise) &&
         std::ranges::all_of(program.inputs, is_ours) &&
         (!program.guards || program.guards->earlier_plans() < most_tied_plans);
}

// A tile's warps lie along the last axis, so they would read a transposed grid slowly.
bool reads_across(const Stencil& stencil) {
  constexpr std::int64_t widest_gap = 64;  // In bytes.
  return std::ranges::any_of(stencil.terms, [&](const Term& term) {
    const auto is_far = [&](const AxisWindow& window) {
      return window.axis + 1 == stencil.extents.size() &&
             std::abs(window.stride) * itemsize(term.dtype) > widest_gap;
    };
    return term.place.windows.size() > 1 && std::ranges::any_of(term.place.windows, is_far);
  });
}

// Stand-ins for the arrays that receive the body's outputs, which follow its values.
std::vector<ValueId> arrays_after(const Program& body) {
  std::vector<ValueId> next;
  while (next.size() < body.outputs.size())
    next.push_back(ValueId(body.values.size() + next.size()));
  return next;
}

// Its operands are values of `program`. A view of an input is added there as an input of its own,
// which no later pass can copy into another layout.
Value call_for(Program& program, const StagedPart& part, FusedSteps fused) {
  const Program& body = part.body;
  const auto call = std::make_shared<StencilCall>();
  Value value{graph::Invoke{},
              body[body.outputs[0]].dtype,
              body[body.outputs[0]].shape,
              {},
              program[part.results[0]].operation};
  PerValue<std::size_t> positions(body.values.size());
  for (const ValueId id : body.values.ids()) {
    const auto* stored = body[id].as<graph::Stored>();
    if (!stored) continue;
    positions[id] = value.operands.size();
    ValueId source = part.sources[body[id].input].value();
    if (const ValueId base = beneath_views(program, source);
        base != source && is<graph::Stored>(program[base].primitive)) {
      Value input = body[id];
      input.input = program[base].input;
      source = program.values.add(std::move(input));
    }
    value.operands.push_back(source);
    call->is_row_major.push_back(graph::is_row_major(stored->layout, body[id].shape));
  }
  for (std::size_t result = 0; result < body.outputs.size(); ++result)
    positions.add(value.operands.size() + result);
  for_each_array(fused.stencil, [&](Place& place) {
    if (number(place.array) < body.values.size())
      place.offset = place.offset - body[place.array].as<graph::Stored>()->layout.offset;
    place.array = ValueId(positions[place.array]);
  });
  // The call may itself be in a loop, every pass of which must store all its results.
  for (Field& field : fused.stencil.fields) field.is_written_last = false;

  call->fused = std::move(fused);
  for (const ValueId output : body.outputs)
    call->types.push_back({body[output].dtype, body[output].shape});
  value.primitive = graph::Invoke{call, call->types.size() > 1 ? call->types : graph::Types()};
  return value;
}

// What the call's operands need goes before it, and so cannot use its results.
Program with_call(Program program, Value call, std::span<const ValueId> results) {
  const PerValue<bool> is_early = needed_for(program, call.operands);
  std::vector<ValueId> order, later;
  for (const ValueId id : program.values.ids()) (is_early[id] ? order : later).push_back(id);

  const graph::Types several = call.as<graph::Invoke>()->several;
  const ValueId first = order.emplace_back(program.values.add(std::move(call)));
  for (std::size_t index = 0; const auto& [dtype, shape] : several) {
    const char* operation = program[results[index]].operation;
    order.push_back(program.values.add({graph::Result{index++}, dtype, shape, {first}, operation}));
  }
  const auto redirect = [&](ValueId& id) {
    const auto index = static_cast<std::size_t>(std::ranges::find(results, id) - results.begin());
    if (index < results.size()) id = several.empty() ? first : result_of(first, index);
  };
  for (const ValueId id : later) std::ranges::for_each(program.values[id].operands, redirect);
  for (ValueId& output : program.outputs) {
    const Metadata metadata(program[output]);
    redirect(output);
    metadata.pass_to(program.values[output]);
  }
  order.insert(order.end(), later.begin(), later.end());
  return dce(reorder(std::move(program), order));
}

// The call keeps whatever reads its results from sharing a kernel with them.
bool is_quicker(Plan staged, const FusedSteps& fused, const Plan& ordinary) {
  std::erase_if(staged.steps, [&](const Step& step) {
    return call_as<StencilCall>(staged.program[step.computed.at(0)].primitive) != nullptr;
  });
  const StepCosts costs(fused.stencil, ordinary.hardware);
  return fused.clocks + costs.single_step(staged, {}) < 0.9 * costs.single_step(ordinary, {});
}

// The stencil has these as constants, so its plan must serve no others.
void tie_to_shifts(const Program& body) {
  for (const Value& value : body.values) {
    if (!is<graph::Stored>(value.primitive))
      for_each_offset(value.primitive, [](SymInt offset) { offset.pinned(); });
  }
}

}  // namespace

std::optional<Program> fuse_stages(const Program& program, const Options& options,
                                   const Hardware& hardware,
                                   const std::function<Plan(const Program&)>& plan_of) {
  if (!may_fuse_stages(program, options, hardware)) return std::nullopt;
  // Work that the cache holds would not repay the time to plan and compile.
  const double cache_bytes =
      hardware.each.cache_bytes * static_cast<double>(hardware.multiprocessors);
  std::optional part = find_staged_part(program, static_cast<std::int64_t>(cache_bytes / 4));
  if (!part) return std::nullopt;
  part->body = dce(cse(simplify(std::move(part->body))));
  try {
    const Stencil stencil = make_stencil(part->body, arrays_after(part->body));
    if (stencil.coupled_axes().none() || reads_across(stencil)) return std::nullopt;
    const Plan ordinary = plan_of(program);
    const FusedSteps fused = schedule_steps_for_gpu(stencil, ordinary, 1);
    Program staged = program;
    Value call = call_for(staged, *part, fused);
    staged = with_call(std::move(staged), std::move(call), part->results);
    if (!is_quicker(plan_of(staged), fused, ordinary)) return std::nullopt;
    tie_to_shifts(part->body);
    return staged;
  } catch (const NotAStencil&) {
    return std::nullopt;
  }
}

}  // namespace sinter::passes
