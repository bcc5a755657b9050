#include "passes/writes/plan_writes.hpp"

#include <algorithm>
#include <map>
#include <unordered_set>

#include "graph/view.hpp"
#include "passes/ir/alias.hpp"
#include "passes/ir/budget.hpp"
#include "passes/ir/coordinates.hpp"
#include "passes/ir/interior.hpp"
#include "passes/ir/overlap.hpp"

namespace sinter::passes {
namespace {

constexpr std::int64_t tiny_array = 1024;  // Elements whose copy costs less than a second launch.

struct Decision {
  bool in_place = false;
  CopyReason copy = CopyReason::none;
  std::vector<std::size_t> staged = {};  // Operands to compute in full before the write starts.
  int fused_updates = 0;
  bool is_wall = false;
  bool is_fresh = false;  // In place, in an array that started blank.
};

bool repeats_elements(const graph::Layout& layout, const Shape& shape) {
  for (std::size_t axis = 0; axis < shape.size(); ++axis) {
    if (shape[axis] > 1 && layout.strides[axis] == 0) return true;
  }
  return false;
}

bool is_broadcast(const Value& value) {
  const auto* view = value.as<graph::View>();
  return view && graph::element_count(value.shape, graph::moving_axes(*view)) < value.size();
}

// Every element pays for testing each fused update's region, but a small array pays less for that
// than for a launch.
int most_fused_updates(const Value& write) { return write.size() <= (1 << 20) ? 40 : 16; }

// A region so thin, and so near an edge, that a kernel's interior leaves it out; or one element,
// which all the points share.
bool is_wall(const Value& write, const Value& part) {
  constexpr std::int64_t large_array = 1 << 20;
  if (part.size() == 1) return true;
  // The faces of a large box are too many points to pay for all its edges and corners.
  const auto is_long = [](std::int64_t extent) { return widest_margin(extent) > 0; };
  if (write.size() > large_array && std::ranges::count_if(write.shape, is_long) > 2) return false;
  const graph::View::List& picks = write.as<graph::Update>()->region.picks;
  const Coordinates at = picked({picks}, variables(part.shape));
  for (std::size_t axis = 0; axis < at.size(); ++axis) {
    const auto [low, high] = at[axis].reach();
    const std::int64_t extent = write.shape[axis];
    const std::int64_t margin = std::max<std::int64_t>(widest_margin(extent), 1);
    if (high - low >= margin || extent <= 2 * margin) continue;
    if (at[axis].constant() + high < margin || at[axis].constant() + low >= extent - margin)
      return true;
  }
  return false;
}

class WritePlanner {
 public:
  WritePlanner(const Program& program, const Options& options, Walls walls)
      : program_(program),
        options_(options),
        walls_(walls),
        needed_until_(program.values.size()),
        is_result_(program.values.size()),
        has_fusible_reader_(program.values.size()),
        values_in_input_(program.inputs.size()) {
    for (const ValueId output : program.outputs) is_result_[alias(program, output).base] = true;
    for (const ValueId id : program.values.ids()) {
      const Value& value = program[id];
      if (is<graph::Stored>(value.primitive)) ++values_in_input_[value.input];
      for (const ValueId operand : value.operands) {
        const ValueId source =
            graph::is_call(value.primitive) ? alias(program, operand).base : operand;
        has_fusible_reader_[source] = has_fusible_reader_[source] || may_fuse_with(value, operand);
        // A reader that a later step needs is stored early, which a broadcast is too large for.
        const bool too_large = is_broadcast(value);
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
  // Whether sharing a kernel with an operand that is a write could spare `user` a pass or a launch.
  bool may_fuse_with(const Value& user, ValueId operand) const {
    if (!is<graph::Update>(program_[operand].primitive)) return false;
    if (is<graph::Update>(user.primitive)) return true;
    return !is<graph::Scatter, graph::Gather, graph::Invoke>(user.primitive) &&
           (!graph::is_view(user.primitive) || budget::is_most_of(user, program_[operand]));
  }

  Decision decision_for(ValueId id) const {
    const auto found = decisions_.find(id);
    return found != decisions_.end() ? found->second : Decision{};
  }

  bool is_in_memory(ValueId id) const {
    const Value& value = program_[id];
    return is<graph::Stored, graph::Reduce>(value.primitive) || comes_from_call(value.primitive) ||
           value.pinned != Reason::none || decision_for(id).in_place ||
           (!options_.fuse && value.ends_operation);
  }

  // Many short sums are likely to be unrolled, and then only a write in place would store them.
  bool may_be_unrolled(ValueId id) const {
    constexpr std::int64_t many = 1 << 16;
    const Value& value = program_[id];
    return options_.fuse && is<graph::Reduce>(value.primitive) && value.size() >= many &&
           value.pinned == Reason::none &&
           program_[value.operands[0]].size() / value.size() <= budget::longest_unrolled;
  }

  Decision decide(ValueId id) const {
    const Value& write = program_[id];
    const ValueId base = write.operands[0];
    if (is<graph::Blank>(program_[base].primitive)) return {.in_place = true, .is_fresh = true};

    Decision decision{
        .in_place = true, .copy = obstacle(id), .is_fresh = decision_for(base).is_fresh};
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
    const Value& part = program_[write.operands[1]];
    const bool is_most = options_.fuse && budget::is_most_of(part, write);
    const int fused = decision_for(base).fused_updates;
    const bool is_computed =
        !is_in_memory(base) || (may_be_unrolled(base) && !reads_base && has_fusible_reader_[id]);
    if (is_computed && fused < most_fused_updates(write)) {
      // If it reads the array, its part computes that again.
      const bool wall = walls_ == Walls::fused && reads_base && !is_most && is_wall(write, part);
      if (!reads_base || is_most || wall) {
        const bool copies = graph::is_view(program_[base].primitive);
        return {.copy = copies ? CopyReason::layout : CopyReason::none,
                .fused_updates = fused + 1,
                .is_wall = wall};
      }
    }
    // Nearly all of an array is as cheap to write afresh, and then fuses with what follows.
    if (is_most && has_fusible_reader_[id] && decision.copy == CopyReason::none &&
        decision.staged.empty() && program_.memory == Memory::ample) {
      return {.fused_updates = 1};
    }
    // Staging moves the region twice, in two launches, so a large one is done in one whole pass.
    if (decision.copy == CopyReason::none && !decision.staged.empty() &&
        write.size() <= std::max(8 * part.size(), tiny_array)) {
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
  Walls walls_;
  PerValue<ValueId> needed_until_;
  PerValue<bool> is_result_;
  PerValue<bool> has_fusible_reader_;
  Table<InputId, int> values_in_input_;
  std::map<ValueId, Decision> decisions_;
};

ValueId add_staged(Program& program, ValueId id, const char* operation, CopyReason whole_copy) {
  Value copy{graph::Map{graph::Op::copy}, program[id].dtype, program[id].shape, {id}, operation};
  copy.pinned = Reason::read_before_write;
  copy.whole_copy = whole_copy;
  return program.values.add(std::move(copy));
}

// Parts that are rolled different ways share their work only if the stores do the rolling.
void take_over_roll(const Program& program, Value& write) {
  auto* update = std::get_if<graph::Update>(&write.primitive);
  const Value& part = program[write.operands[1]];
  // Stores that interleave must stay together.
  if (!update || !is<graph::Roll>(part.primitive) || update->region.picks.back().step == 0) return;
  if (const auto rolled = try_alias(program, part.operands[0]);
      rolled && is<graph::Stored>(program[rolled->base].primitive)) {
    return;
  }
  update->roll = *part.as<graph::Roll>();
  write.operands[1] = part.operands[0];
}

void carry_out(const Decision& decision, Program& program, Value& write) {
  for (const std::size_t position : decision.staged) {
    ValueId& operand = write.operands[position];
    operand = add_staged(program, operand, write.operation, decision.copy);
  }
  write.in_place = decision.in_place;
  write.is_wall = decision.is_wall;
  if (decision.in_place) {
    write.layout = std::make_shared<graph::Layout>(layout_of(program[write.operands[0]]));
    if (decision.is_fresh) take_over_roll(program, write);
  } else {
    write.whole_copy = decision.copy;
  }
}

}  // namespace

Program plan_writes(Program program, const Options& options, Walls walls) {
  const std::map<ValueId, Decision> decisions = WritePlanner(program, options, walls).run();
  auto decided = decisions.begin();
  return dce(rewrite(std::move(program), [&](Program& next, Value value) {
    if (graph::is_write(value.primitive)) carry_out(decided++->second, next, value);
    return next.values.add(std::move(value));
  }));
}

}  // namespace sinter::passes
