#include "passes/rewrite/plan_writes.hpp"

#include <algorithm>
#include <map>
#include <unordered_set>

#include "passes/ir/alias.hpp"
#include "passes/ir/coordinates.hpp"
#include "passes/rewrite/overlap.hpp"

namespace sinter::passes {
namespace {

constexpr std::int64_t tiny_array = 1024;  // Elements whose copy costs less than a second launch.

struct Decision {
  bool in_place = false;
  CopyReason copy = CopyReason::none;
  std::vector<std::size_t> staged = {};  // Operands to compute in full before the write starts.
  int fused_updates = 0;
};

bool repeats_elements(const graph::Layout& layout, const Shape& shape) {
  for (std::size_t axis = 0; axis < shape.size(); ++axis) {
    if (shape[axis] > 1 && layout.strides[axis] == 0) return true;
  }
  return false;
}

// Every element pays for testing each fused update's region, but a small array pays less for that
// than for a launch.
int most_fused_updates(const Value& write) { return write.size() <= (1 << 20) ? 40 : 16; }

class WritePlanner {
 public:
  WritePlanner(const Program& program, const Options& options)
      : program_(program),
        options_(options),
        needed_until_(program.values.size()),
        is_result_(program.values.size()),
        values_in_input_(program.inputs.size()) {
    for (const ValueId output : program.outputs) is_result_[alias(program, output).base] = true;
    for (const ValueId id : program.values.ids()) {
      const Value& value = program[id];
      if (is<graph::Stored>(value.primitive)) ++values_in_input_[value.input];
      for (const ValueId operand : value.operands) {
        const ValueId source =
            graph::is_call(value.primitive) ? alias(program, operand).base : operand;
        // A reader that a later step needs is stored early, which a broadcast is too large for.
        const bool too_large =
            graph::is_view(value.primitive) && value.size() > program[source].size();
        needed_until_[source] =
            std::max(needed_until_[source], too_large ? ValueId(program.values.size()) : id);
      }
    }
  }

  std::map<ValueId, Decision> run() {
    for (const ValueId id : program_.values.ids()) {
      if (graph::is_write(program_[id].primitive)) decisions_[id] = decide(id);
    }
    return std::move(decisions_);
  }

 private:
  Decision decision_for(ValueId id) const {
    const auto found = decisions_.find(id);
    return found != decisions_.end() ? found->second : Decision{};
  }

  bool is_in_memory(ValueId id) const {
    const Value& value = program_[id];
    return is<graph::Stored, graph::Reduce>(value.primitive) || comes_from_call(value.primitive) ||
           decision_for(id).in_place || (!options_.fuse && value.ends_operation);
  }

  Decision decide(ValueId id) const {
    const Value& write = program_[id];
    const ValueId base = write.operands[0];
    if (is<graph::Blank>(program_[base].primitive)) return {.in_place = true};

    Decision decision{.in_place = true, .copy = obstacle(id)};
    bool reads_base = false;
    for (std::size_t position = 1; position < write.operands.size(); ++position) {
      const std::optional<Overlap> shared = worst_read(write.operands[position], write);
      reads_base = reads_base || shared;
      if (shared == Overlap::possible) decision.staged.push_back(position);
    }
    if (is<graph::Scatter>(write.primitive)) {
      if (decision.copy != CopyReason::none) decision.staged = {0};
      return decision;
    }

    // An array that is yet to be computed takes the update in the same pass, for next to nothing.
    const int fused = decision_for(base).fused_updates;
    if (!is_in_memory(base) && !reads_base && fused < most_fused_updates(write)) {
      const bool copies = graph::is_view(program_[base].primitive);
      return {.copy = copies ? CopyReason::layout : CopyReason::none, .fused_updates = fused + 1};
    }
    // Staging moves the region twice, in two launches, so a large one is done in one whole pass.
    const std::int64_t region = program_[write.operands[1]].size();
    if (decision.copy == CopyReason::none && !decision.staged.empty() &&
        write.size() <= std::max(8 * region, tiny_array)) {
      decision.copy = CopyReason::overlap;
    }
    return decision.copy == CopyReason::none ? decision
                                             : Decision{.copy = decision.copy, .fused_updates = 1};
  }

  CopyReason obstacle(ValueId write) const {
    const ValueId id = program_[write].operands[0];
    const Value& base = program_[id];
    const auto* stored = base.as<graph::Stored>();
    if (is_result_[id] || (stored && !program_.inputs[base.input].donated)) return CopyReason::held;
    if (graph::is_view(base.primitive)) return CopyReason::layout;
    if (stored &&
        (repeats_elements(stored->layout, base.shape) || values_in_input_[base.input] > 1)) {
      return CopyReason::layout;
    }
    return needed_until_[id] > write ? CopyReason::read_later : CopyReason::none;
  }

  // How the part of `start` that would run inside the write reads the old array, if it does.
  std::optional<Overlap> worst_read(ValueId start, const Value& write) const {
    constexpr std::size_t most_searched = 2048;
    const ValueId base = write.operands[0];
    if (start == base) return Overlap::possible;
    std::optional<Overlap> worst;
    std::unordered_set<ValueId> seen{start};
    for (std::vector<ValueId> waiting{start}; !waiting.empty();) {
      const ValueId id = waiting.back();
      waiting.pop_back();
      if (id < base || is_in_memory(id) || is<graph::Scan>(program_[id].primitive)) continue;
      if (seen.size() > most_searched) return Overlap::possible;
      for (const ValueId operand : program_[id].operands) {
        if (operand == base) {
          worst = std::max(worst.value_or(Overlap::none), overlap(program_, program_[id], write));
        } else if (seen.insert(operand).second) {
          waiting.push_back(operand);
        }
      }
    }
    return worst;
  }

  const Program& program_;
  const Options& options_;
  PerValue<ValueId> needed_until_;
  PerValue<bool> is_result_;
  Table<InputId, int> values_in_input_;
  std::map<ValueId, Decision> decisions_;
};

ValueId add_staged(Program& program, ValueId id, const char* operation, CopyReason whole_copy) {
  Value copy{graph::Map{graph::Op::copy}, program[id].dtype, program[id].shape, {id}, operation};
  copy.pinned = Reason::read_before_write;
  copy.whole_copy = whole_copy;
  return program.values.add(std::move(copy));
}

void carry_out(const Decision& decision, Program& program, Value& write) {
  // Each step of a stencil reads the last many times over, so computing that again would explode.
  Value& base = program.values[write.operands[0]];
  if (decision.copy == CopyReason::overlap && graph::is_write(base.primitive)) {
    base.pinned = Reason::costly_to_repeat;
  }
  for (const std::size_t position : decision.staged) {
    ValueId& operand = write.operands[position];
    operand = add_staged(program, operand, write.operation, decision.copy);
  }
  write.in_place = decision.in_place;
  if (decision.in_place) {
    write.layout = std::make_shared<graph::Layout>(layout_of(program[write.operands[0]]));
  } else {
    write.whole_copy = decision.copy;
  }
}

}  // namespace

Program plan_writes(Program program, const Options& options) {
  const std::map<ValueId, Decision> decisions = WritePlanner(program, options).run();
  auto decided = decisions.begin();
  return rewrite(std::move(program), [&](Program& next, Value value) {
    if (graph::is_write(value.primitive)) carry_out(decided++->second, next, value);
    return next.values.add(std::move(value));
  });
}

}  // namespace sinter::passes
