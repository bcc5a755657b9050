#include "passes/steps/stencil_plan.hpp"

#include <algorithm>

#include "passes/ir/coordinates.hpp"
#include "passes/steps/schedule_steps.hpp"

namespace sinter::passes {
namespace {

// Gives the step what it reads, with the bytes of the arrays that it reads whole in each pass.
void add_reads(Step& step, const Program& body, const Stencil& stencil) {
  for (const Term& term : stencil.terms) {
    if (term.kind != Term::Kind::load || std::ranges::count(step.reads, term.place.array) > 0)
      continue;
    step.reads.push_back(term.place.array);
    step.bytes_read += step.bytes_of_reads.emplace_back(body[term.place.array].bytes());
  }
}

// Each output gets a value of its own, so that each can have a slot.
Program with_copied_outputs(Program body) {
  for (ValueId& output : body.outputs) {
    const Value& value = body[output];
    output = body.values.add(
        {graph::Map{graph::Op::copy}, value.dtype, value.shape, {output}, value.operation});
  }
  return body;
}

}  // namespace

Plan plan_as_stencil(const Program& body, const States& states, const Plan& single,
                     std::int64_t steps) {
  Program with_next = with_copied_outputs(body);
  const auto schedule = single.hardware.is_gpu() ? schedule_steps_for_gpu : schedule_steps_for_cpu;
  const auto fused = std::make_shared<const FusedSteps>(
      schedule(make_stencil(body, states, with_next.outputs), single, steps));

  const std::size_t values = with_next.values.size();
  Plan pass{std::move(with_next), single.options, single.hardware,
            PerValue<Reason>(values, Reason::requested)};
  const Program& program = pass.program;
  Step& step = pass.steps.emplace_back(Step{FusedStep{fused}, steps > 1 ? "steps" : "stages"});
  pass.slot_of = PerValue<SlotId>(values);
  for (const InputId input : program.inputs.ids())
    pass.slots.add({program.inputs[input].bytes, input});
  for (const ValueId id : program.values.ids()) {
    if (is<graph::Stored>(program[id].primitive)) {
      pass.slot_of[id] = SlotId(number(program[id].input));
    } else if (!is<graph::Constant>(program[id].primitive)) {
      step.computed.push_back(id);
    }
  }
  add_reads(step, program, fused->stencil);
  for (std::size_t state = 0; const ValueId next : program.outputs) {
    // A state that has no field is written where it is.
    const Field* field = fused->stencil.field_in(next);
    pass.slot_of[next] = field ? pass.slots.add({program[next].bytes()}) : SlotId(state);
    pass.outputs.push_back({next, layout_of(program[next])});
    step.writes.push_back(next);
    if (steps == 1 || !field || !field->is_written_last)
      step.bytes_written += program[next].bytes();
    ++state;
  }
  return pass;
}

const FusedSteps& fused_steps_of(const Plan& pass) {
  return *std::get<FusedStep>(pass.steps[0].work).fused;
}

}  // namespace sinter::passes
