#include "passes/steps/fuse_steps.hpp"

#include <algorithm>

#include "passes/ir/coordinates.hpp"
#include "passes/steps/make_stencil.hpp"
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

}  // namespace

void fuse_steps(LoopPlan& loop, const Program& body, std::int64_t steps) {
  // Each output gets a value of its own, so that each can have a slot.
  Program with_next = body;
  for (ValueId& output : with_next.outputs) {
    const Value& value = body[output];
    output = with_next.values.add(
        {graph::Map{graph::Op::copy}, value.dtype, value.shape, {output}, "iterate"});
  }
  std::shared_ptr<const FusedSteps> fused;
  try {
    if (steps < 2) throw NotAStencil{"there is only one"};
    const auto schedule =
        loop.pass.hardware.is_gpu() ? schedule_steps_for_gpu : schedule_steps_for_cpu;
    fused = std::make_shared<FusedSteps>(
        schedule(make_stencil(body, with_next.outputs), loop.pass, steps));
  } catch (NotAStencil& refusal) {
    loop.obstacle = std::move(refusal.reason);
    return;
  }

  const std::size_t values = with_next.values.size();
  Plan pass{std::move(with_next), loop.pass.options, loop.pass.hardware,
            PerValue<Reason>(values, Reason::requested)};
  const Program& program = pass.program;
  Step& step = pass.steps.emplace_back(Step{FusedStep{fused}, "steps"});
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
  const std::vector<Field>& fields = fused->stencil.fields;
  for (std::size_t state = 0; const ValueId next : program.outputs) {
    const auto field =
        std::ranges::find(fields, next, [](const Field& any) { return any.to.array; });
    pass.slot_of[next] =
        field == fields.end() ? SlotId(state) : pass.slots.add({program[next].bytes()});
    pass.outputs.push_back({next, layout_of(program[next])});
    loop.is_written_last[state] = field != fields.end() && field->is_written_last;
    step.writes.push_back(next);
    if (!loop.is_written_last[state++]) step.bytes_written += program[next].bytes();
  }
  loop.pass = std::move(pass);
  loop.depth = fused->depth;
}

}  // namespace sinter::passes
