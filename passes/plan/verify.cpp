#include "passes/plan/verify.hpp"

#include <algorithm>
#include <atomic>
#include <map>
#include <stdexcept>

#include <fmt/core.h>

#include "graph/custom.hpp"
#include "passes/ir/coordinates.hpp"

namespace sinter::passes {
namespace {

using Kind = Instruction::Kind;

std::atomic<bool> verifying{false};

void require(bool holds, const char* rule) {
  if (!holds) throw std::logic_error(rule);
}

// The dtypes that the operands of a map must have.
std::vector<DType> operand_dtypes(const graph::Map& map, DType last) {
  if (map.custom) return {map.custom->dtypes.begin(), map.custom->dtypes.end() - 1};
  std::vector<DType> dtypes(static_cast<std::size_t>(info(map.op).arity), last);
  if (map.op == graph::Op::select) dtypes[0] = bool_;
  return dtypes;
}

void check_map(const Program& program, const Value& value, const graph::Map& map) {
  const DType last = program[value.operands.back()].dtype;
  const std::vector<DType> dtypes = operand_dtypes(map, last);
  require(value.operands.size() == dtypes.size(), "an op has the wrong number of operands");
  require(info(map.op).accepts(graph::category(last)), "an op does not accept its operands' dtype");
  // A number beside a half type is float32.
  const bool widens = !map.custom && !only_moves(map.op) &&
                      std::ranges::any_of(value.operands, [&](ValueId operand) {
                        return is<graph::Constant>(program[operand].primitive);
                      });
  const auto seen = [&](DType dtype) { return widens ? graph::compute_dtype(dtype) : dtype; };
  for (std::size_t i = 0; i < value.operands.size(); ++i) {
    const Value& operand = program[value.operands[i]];
    require(seen(operand.dtype) == seen(dtypes[i]), "an op's operands differ in dtype");
    require(graph::try_broadcast(operand.shape, value.shape) == value.shape,
            "an operand does not broadcast to its user");
  }
}

void check_view(const Value& view, const Value& operand, const Lengths& lengths) {
  require(view.dtype == operand.dtype, "a view changes dtype");
  if (is<graph::Reshape>(view.primitive)) {
    require(view.size() == operand.size(), "a reshape changes size");
    return;
  }
  require(view.as<graph::View>()->picks.size() == operand.shape.size(), "a view misses an axis");
  const Coordinates picked = operand_coordinates(view, operand, variables(view.shape));
  for (std::size_t axis = 0; axis < picked.size(); ++axis) {
    const auto [low, high] = lengths.ends_of(picked[axis]);
    require(low.planned() >= 0 && high.planned() < lengths.of(operand.shape[axis]).planned(),
            "a view leaves its operand");
  }
}

void check(const Program& program, ValueId id) {
  const Value& value = program[id];
  for (const ValueId operand : value.operands) require(operand < id, "an operand follows its user");
  if (const auto* map = value.as<graph::Map>()) check_map(program, value, *map);
  if (graph::is_view(value.primitive))
    check_view(value, program[value.operands[0]], program.lengths);
  if (graph::is_write(value.primitive)) {
    const Value& base = program[value.operands[0]];
    require(base.shape == value.shape && base.dtype == value.dtype,
            "a write changes shape or dtype");
  }
  const auto check_size = [&](graph::AxisSet kept, std::int64_t copies = 1) {
    require(value.size() == copies * graph::element_count(program[value.operands[0]].shape, kept),
            "a reduction has the wrong size");
  };
  if (const auto* reduce = value.as<graph::Reduce>()) check_size(~reduce->axes);
  if (const auto* unrolled = value.as<graph::UnrolledReduce>()) check_size(~unrolled->axes);
  if (const auto* sums = value.as<graph::PartialReduce>())
    check_size(sums->row_axes, value.shape[0]);
}

void check_bounds(const Plan& plan, const Kernel& kernel, const Instruction& access) {
  if (access.displacement || access.predicate) return;
  const auto [low, high] = kernel.reach(access.address);
  const std::int64_t start = access.address.offset.planned();
  const std::int64_t bytes = plan.slots[plan.slot_of[access.array]].bytes;
  require(start + low >= 0 && (start + high + 1) * itemsize(access.dtype) <= bytes,
          "an address leaves its slot");
}

void check(const Plan& plan, const Kernel& kernel) {
  for (const Ref ref : kernel.code.ids()) {
    const Instruction& instruction = kernel[ref];
    instruction.for_each_input([&](Ref input) {
      require(input < ref && kernel[input].kind != Kind::store, "an instruction has a bad input");
    });
    if (instruction.accesses_memory()) check_bounds(plan, kernel, instruction);
  }
  require((kernel.sweeps() == 0) == (kernel.traversal == Traversal::elementwise),
          "a kernel's sweeps do not match its axes");
}

void check_independent(const Plan& plan, Launch launch) {
  std::map<SlotId, const Step*> writers;
  const auto require_own = [&](const Step& step, ValueId value) {
    const auto writer = writers.find(plan.slot_of[value]);
    require(writer == writers.end() || writer->second == &step,
            "a step touches a slot that another of its launch writes");
  };
  for (const Step& step : launch) {
    for (const ValueId write : step.writes) writers.emplace(plan.slot_of[write], &step);
  }
  for (const Step& step : launch) {
    for (const ValueId read : step.reads) require_own(step, read);
    for (const ValueId write : step.writes) require_own(step, write);
  }
}

}  // namespace

void set_verifying(bool on) { verifying = on; }

Program verified(const char* pass, Program program) {
  if (!verifying) return program;
  for (const ValueId id : program.values.ids()) {
    try {
      check(program, id);
    } catch (const std::logic_error& error) {
      throw std::logic_error(
          fmt::format("after {}, at value {}: {}", pass, number(id), error.what()));
    }
  }
  return program;
}

Plan verified(Plan plan) {
  if (!verifying) return plan;
  Table<SlotId, std::optional<ValueId>> last_written(plan.slots.size());
  const auto require_intact = [&](ValueId id) {
    const auto& content = last_written[plan.slot_of[id]];
    require(is<graph::Stored>(plan.program[id].primitive) ? !content : content == id,
            "a value is read from a slot that does not hold it");
  };
  const auto overwrite = [&](SlotId slot, std::optional<ValueId> content) {
    for (const SlotId other : plan.slots.ids()) {
      if (!plan.slots[slot].offset) break;
      if (share_bytes(plan.slots[slot], plan.slots[other])) last_written[other].reset();
    }
    if (content) last_written[slot] = content;
  };
  for (const Step& step : plan.steps) {
    if (const auto* work = std::get_if<KernelStep>(&step.work)) {
      check(plan, with_lengths(work->kernel, &SymInt::planned));
      if (work->interior) check(plan, work->interior->kernel);
    }
    if (!std::holds_alternative<KernelStep>(step.work)) {
      const std::size_t several = site_of(plan, step).value.as<graph::Invoke>()->several.size();
      require(step.writes.size() == std::max<std::size_t>(several, 1), "a call has lost a result");
    }
    for (const ValueId read : step.reads) require_intact(read);
    for (const ValueId write : step.writes) {
      const std::optional<InputId> input = plan.slots[plan.slot_of[write]].input;
      require(!input || plan.program.inputs[*input].donated, "a held input is overwritten");
      overwrite(plan.slot_of[write], write);
    }
    if (step.workspace) overwrite(*step.workspace, std::nullopt);
  }
  for (const Launch launch : launches(plan)) {
    if (launch.back().joins_previous) check_independent(plan, launch);
  }
  for (const Alias& output : plan.outputs) require_intact(output.base);
  return plan;
}

}  // namespace sinter::passes
