#include "passes/fusion/choose_roots.hpp"

#include <algorithm>
#include <ranges>
#include <set>

#include "passes/fusion/repeat_cost.hpp"
#include "passes/ir/alias.hpp"
#include "passes/ir/budget.hpp"
#include "passes/ir/overlap.hpp"

namespace sinter::passes {
namespace {

constexpr int most_reshapes = 4;  // Each multiplies the size of the index expressions.
constexpr std::size_t most_checkers = 16;
constexpr std::int64_t few_indices = 1024;
constexpr std::size_t uses_remembered = 32;

struct Spending {
  int weight = 0;
  int arrays = 0;
  int at_last_repeat = 0;  // The weight when the chain last looked as it does at the root.
};

// For each value, a hash of the last 32 or so steps of the longest chain that leads to it.
PerValue<std::uint64_t> looks_of(const Program& program) {
  PerValue<std::uint64_t> looks(program.values.size());
  PerValue<std::size_t> depth(program.values.size());
  for (const ValueId id : program.values.ids()) {
    const Value& value = program[id];
    for (const ValueId operand : value.operands) {
      if (depth[operand] < depth[id]) continue;
      depth[id] = depth[operand] + 1;
      looks[id] = looks[operand] << 2;
    }
    looks[id] += std::hash<std::string_view>()(graph::name(value.primitive));
  }
  return looks;
}

// Of the inputs, the outputs and what calls write, in elements.
std::int64_t largest_array(const Program& program) {
  std::int64_t largest = 0;
  for (const Value& value : program.values) {
    if (is<graph::Stored>(value.primitive) || comes_from_call(value.primitive))
      largest = std::max(largest, value.size());
  }
  for (const ValueId output : program.outputs) largest = std::max(largest, program[output].size());
  return largest;
}

// Walks from the outputs to the inputs, so that each value is judged knowing all its uses.
class RootChooser {
 public:
  RootChooser(const Program& program, const Options& options)
      : program_(program),
        options_(options),
        reasons_(program.values.size()),
        uses_(program.values.size()),
        spent_(program.values.size()),
        looks_(looks_of(program)),
        largest_array_(largest_array(program)),
        overwritten_by_(program.values.size()) {}

  Roots run() {
    mark_required();
    PerValue<bool> recomputed(program_.values.size());
    for (const ValueId id : program_.values.ids_backwards()) {
      const Value& value = program_[id];
      std::vector<Use> uses = std::move(uses_[id]);
      if (is<graph::Stored, graph::Constant, graph::Blank>(value.primitive) ||
          comes_from_call(value.primitive))
        continue;
      Reason& reason = reasons_[id];
      if (reason == Reason::none) {
        reason = objection_to_inlining(id, uses);
      } else if (reason == Reason::requested) {
        recomputed[id] = may_recompute(id, uses) && objection_to_inlining(id, uses) == Reason::none;
      } else if (uses.empty() && (reason == Reason::reduction || reason == value.pinned)) {
        reason = Reason::none;  // It lies in a part of an update that nothing reads.
      }
      if (reason != Reason::none && !recomputed[id]) uses.clear();
      if (reason != Reason::none) uses.push_back(own_use(program_, id));
      for (const Use& use : uses) pass_to_operands(id, use);
    }
    return {std::move(reasons_), std::move(recomputed)};
  }

 private:
  void require(ValueId id, Reason reason) {
    const ValueId base = alias(program_, id).base;
    if (!is<graph::Stored, graph::Blank>(program_[base].primitive)) reasons_[base] = reason;
  }

  void mark_required() {
    for (const ValueId id : program_.values.ids()) {
      const Value& value = program_[id];
      reasons_[id] = sweeps(value) ? Reason::reduction : value.pinned;
      if (value.in_place) {
        reasons_[id] = Reason::written_to;
        require(value.operands[0], Reason::written_to);
        overwritten_by_[value.operands[0]] = id;
        writes_.insert(id);
      }
      if (comes_from_call(value.primitive)) reasons_[id] = Reason::from_library;
      if (!graph::is_call(value.primitive)) continue;
      for (const ValueId operand : value.operands) require(operand, Reason::for_library);
    }
    const std::span outputs = program_.outputs;
    for (const ValueId id : outputs.last(program_.kept.size())) {
      if (!comes_from_call(program_[id].primitive)) require(id, Reason::requested);
    }
    for (const ValueId id : outputs.first(outputs.size() - program_.kept.size()))
      require(id, Reason::requested);
  }

  // It pays only if the result and its readers then become one kernel.
  bool may_recompute(ValueId id, const std::vector<Use>& uses) const {
    const Value& value = program_[id];
    if (!options_.fuse || value.in_place || value.pinned != Reason::none ||
        !is<graph::Map, graph::Update, graph::Roll>(value.primitive)) {
      return false;
    }
    // A write in place between the two may change what the result is computed from.
    const auto write = writes_.upper_bound(id);
    return !uses.empty() && std::ranges::all_of(uses, [&](const Use& use) {
      return (write == writes_.end() || use.root <= *write) && !sweeps(program_[use.root]) &&
             common_extents(program_, extents_of(program_, use.root), value.shape);
    });
  }

  Reason objection_to_inlining(ValueId id, const std::vector<Use>& uses) const {
    const Value& value = program_[id];
    if (uses.empty()) return Reason::none;
    if (!options_.fuse && value.ends_operation && !graph::is_view(value.primitive)) {
      return Reason::unfused;
    }
    if (is<graph::CheckIndex>(value.primitive) && std::ranges::all_of(uses, &Use::partial)) {
      return Reason::bounds_check;
    }
    // Each kernel that checks has other arguments in every run, which a graph must be told.
    if (is<graph::CheckIndex>(value.primitive) && uses.size() > most_checkers &&
        value.size() <= few_indices)
      return Reason::costly_to_repeat;
    int spare_weight = budget::weight_per_kernel;
    for (const Use& use : uses) {
      if (would_see_a_write(id, use)) return Reason::read_before_write;
      const Spending& spent = spent_[use.root];
      if (spent.weight + use.copies * budget::weight(program_, value) > budget::weight_per_kernel ||
          (value.operands.size() > 1 && spent.arrays >= budget::arrays_per_kernel)) {
        return Reason::over_budget;
      }
      // Cutting a repetitive chain after whole periods gives the same kernel over and over.
      const int period = spent.weight - spent.at_last_repeat;
      if (looks_[id] == looks_[use.root] && spent.weight + period > budget::weight_per_kernel)
        return Reason::over_budget;
      if (use.reshapes > most_reshapes) return Reason::tangled_indices;
      spare_weight = std::min(spare_weight, budget::weight_per_kernel - spent.weight);
    }
    // What is widened is better stored before that.
    const bool widens = applies(value, graph::Op::cast) && value.dtype == float32 &&
                        graph::is_half(program_[value.operands[0]].dtype);
    const bool only_moves =
        graph::is_view(value.primitive) ||
        ((widens || is<graph::Roll>(value.primitive)) && reasons_[id] == Reason::none);
    return only_moves ||
                   cheaper_repeated(program_, reasons_, id, uses, spare_weight, largest_array_)
               ? Reason::none
               : Reason::costly_to_repeat;
  }

  // Whether an operand will have been overwritten by the time that `use` loads it. Steps keep the
  // program's order of a write and the reads of what it overwrites.
  bool would_see_a_write(ValueId id, const Use& use) const {
    const Value& value = program_[id];
    for (std::size_t position = 0; position < value.operands.size(); ++position) {
      const std::optional<ValueId> write = overwritten_by_[value.operands[position]];
      if (!write || use.root < *write) continue;
      const auto* update = program_[*write].as<graph::Update>();
      if (use.root > *write || !update) return true;
      if (overlap(program_, value, program_[*write]) == Overlap::none) continue;
      const Shape& region = extents_of(program_, *write);
      const std::optional<Coordinates> read = needed_from(program_, id, position, *use.at);
      if (read && overlap(*read, written_at(*update, region, variables(region)),
                          program_.lengths) == Overlap::possible)
        return true;
    }
    return false;
  }

  void pass_to_operands(ValueId id, const Use& use) {
    const Value& value = program_[id];
    Spending& spent = spent_[use.root];
    if (looks_[id] == looks_[use.root]) spent.at_last_repeat = spent.weight;
    spent.weight += use.copies * budget::weight(program_, value);
    if (id != use.root) --spent.arrays;  // It was counted as one until now.
    for (std::size_t position = 0; position < value.operands.size(); ++position) {
      const ValueId operand = value.operands[position];
      if (is<graph::Constant>(program_[operand].primitive)) continue;
      if (std::optional<Use> onward = extended(program_, use, id, position))
        add(operand, std::move(*onward));
    }
  }

  // Looking only at recent uses keeps this linear; a duplicate merely overstates the cost.
  void add(ValueId id, Use use) {
    const bool is_input = is<graph::Stored>(program_[id].primitive);
    for (Use& known : uses_[id] | std::views::reverse | std::views::take(uses_remembered)) {
      if (is_input ? known.root != use.root : !known.is_same(use)) continue;
      known.reshapes = std::max(known.reshapes, use.reshapes);
      known.partial &= use.partial;
      known.gathered |= use.gathered;
      known.for_wall &= use.for_wall;
      return;
    }
    ++spent_[use.root].arrays;
    uses_[id].push_back(std::move(use));
  }

  const Program& program_;
  const Options& options_;
  PerValue<Reason> reasons_;
  PerValue<std::vector<Use>> uses_;
  PerValue<Spending> spent_;  // By root.
  PerValue<std::uint64_t> looks_;
  std::int64_t largest_array_;
  PerValue<std::optional<ValueId>> overwritten_by_;
  std::set<ValueId> writes_;  // Those in place.
};

}  // namespace

Roots choose_roots(const Program& program, const Options& options) {
  return RootChooser(program, options).run();
}

}  // namespace sinter::passes
