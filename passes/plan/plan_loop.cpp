#include "passes/plan/plan_loop.hpp"

#include <algorithm>
#include <bit>

#include "passes/plan/make_plan.hpp"
#include "passes/rewrite/cse.hpp"
#include "passes/rewrite/open_bodies.hpp"
#include "passes/rewrite/simplify.hpp"
#include "passes/steps/fuse_stages.hpp"
#include "passes/steps/fuse_steps.hpp"

namespace sinter::passes {
namespace {

// The body with this call's numbers and layouts, under the guards of the plan around it.
Program body_at(const CallSite& site) {
  const Loop& loop = site.call<Loop>();
  Program body = loop.body;
  body.guards = site.program.guards;
  body.memory = site.program.memory;
  for (Value& value : body.values) {
    if (auto* constant = std::get_if<graph::Constant>(&value.primitive)) {
      const Number& given = site.value.routing->numbers[number(value.variable.value())];
      constant->value = given.value;
      value.variable = given.variable;
    }
    const std::size_t place = number(value.input);
    if (is<graph::Stored>(value.primitive) && place >= loop.states && place < loop.is_dense.size())
      value.primitive = graph::Stored{site.operand_at(place).layout};
  }
  for (std::size_t place = 0; place < loop.is_dense.size(); ++place) {
    const Value& base = site.program[site.operand_at(place).base];
    Input& input = body.inputs[InputId(place)];
    if (place < loop.states) {
      input = {site.operand(place).bytes(), true};
      continue;
    }
    // A write in place lies as the array that it started from does.
    const Value* first = &base;
    while (first->in_place) first = &site.program[first->operands[0]];
    input = {base.bytes()};
    if (!is<graph::Stored>(first->primitive)) continue;
    input = {site.program.inputs[first->input].bytes, false,
             site.program.inputs[first->input].owner};
  }
  return body;
}

// The outputs that cannot become the next pass's state as they lie.
std::vector<std::size_t> misplaced_outputs(const Plan& pass) {
  std::vector<std::size_t> misplaced;
  std::set<SlotId> taken;
  for (std::size_t state = 0; state < pass.outputs.size(); ++state) {
    const auto& [base, layout] = pass.outputs[state];
    const Value& value = pass.program[pass.program.outputs[state]];
    const auto& [bytes, input, offset] = pass.slots[pass.slot_of[base]];
    if ((input && number(*input) >= pass.outputs.size()) || bytes != value.bytes() ||
        layout.offset != 0 || !graph::is_row_major(layout, value.shape) ||
        !taken.insert(pass.slot_of[base]).second) {
      misplaced.push_back(state);
    }
  }
  return misplaced;
}

Plan plan_one_step(Program body, const Options& options, const Hardware& hardware) {
  while (true) {
    Plan pass = make_body_plan(body, options, hardware);
    const std::vector<std::size_t> misplaced = misplaced_outputs(pass);
    if (misplaced.empty()) return pass;
    // Copies of one value would be merged again, so each is of the one before.
    std::map<ValueId, ValueId> latest;
    for (const std::size_t state : misplaced) {
      ValueId& source = latest.try_emplace(body.outputs[state], body.outputs[state]).first->second;
      const Value& value = body[source];
      source = body.values.add(
          {graph::Map{graph::Op::copy}, value.dtype, value.shape, {source}, "iterate", true});
      body.outputs[state] = source;
    }
  }
}

// The steps at hand, which the plan is tied to only as far as their order of magnitude.
std::int64_t typical_steps(const Program& program, const Number& steps) {
  const std::int64_t count = count_in(steps.value);
  const auto is_below = [&](std::uint64_t limit) {
    return matches(program, steps, {{}, {{limit - 1, 0}}});
  };
  constexpr std::int64_t many = 256;
  for (std::uint64_t limit = 2; limit < many; limit *= 4) {
    if (is_below(limit)) return count;
  }
  return std::max(count, many);
}

}  // namespace

LoopPlan plan_loop(const CallSite& site) {
  const Loop& loop = site.call<Loop>();
  const std::vector<Number>& numbers = site.value.routing->numbers;
  const Program body = open_bodies(body_at(site));
  const auto plan_of = [&](const Program& any) {
    return plan_one_step(any, site.options, site.hardware);
  };
  LoopPlan plan{.pass = plan_of(body),
                .steps = numbers[Loop::steps_place],
                .progress = numbers[Loop::progress_place],
                .has_condition = loop.has_condition,
                .is_written_last = std::vector<bool>(loop.states)};
  if (!site.options.fuse) {
    plan.obstacle = "fusion is off";
  } else if (loop.has_condition) {
    plan.obstacle = "the condition is tested after each";
  } else {
    fuse_steps(plan, cse(simplify(body)), typical_steps(site.program, plan.steps));
  }
  if (plan.obstacle.empty()) return plan;
  if (const std::optional staged = fuse_stages(body, site.options, site.hardware, plan_of))
    plan.pass = plan_of(*staged);
  return plan;
}

std::int64_t over_all_passes(const LoopPlan& loop, std::int64_t Step::* bytes) {
  const std::int64_t each = total(loop.pass.steps, bytes);
  const std::int64_t passes =
      loop.has_condition ? 1 : graph::ceil_div(count_in(loop.steps.value), loop.depth);
  return each * std::min(passes, graph::max_elements / (each + 1));
}

void forget_bodies(Program& program) {
  for (Value& value : program.values) {
    const auto* loop = call_as<Loop>(value.primitive);
    if (!loop) continue;
    const auto bare = std::make_shared<Loop>();
    bare->has_condition = loop->has_condition;
    bare->has_token = loop->has_token;
    std::get<graph::Invoke>(value.primitive).call = bare;
  }
}

}  // namespace sinter::passes
