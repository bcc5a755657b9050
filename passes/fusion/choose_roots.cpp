#include "passes/fusion/choose_roots.hpp"

#include <algorithm>

#include <boost/container_hash/hash.hpp>

#include "passes/ir/alias.hpp"
#include "passes/ir/budget.hpp"
#include "passes/rewrite/overlap.hpp"

namespace sinter::passes {
namespace {

// The cost model counts in bytes of memory traffic. The figures are an H100's.
constexpr double instructions_per_byte = 10;
constexpr double hidden_instructions = 40;  // An element's arithmetic that waiting on memory hides.
constexpr double launch_bytes = 8e6;

constexpr std::size_t most_repeats = 8;
constexpr std::size_t most_values_repeated = 64;
constexpr int most_reshapes = 4;  // Each multiplies the size of the index expressions.

// One evaluation of a value on behalf of a root.
struct Use {
  ValueId root;
  std::size_t route = 0;  // A hash of the views and broadcasts on the way; 0 if there are none.
  int reshapes = 0;
  bool partial = false;  // It may leave some elements out.
  int copies = 1;        // Made by unrolling on the way.

  friend bool operator==(const Use&, const Use&) = default;
};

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
        overwritten_by_(program.values.size()) {}

  PerValue<Reason> run() {
    mark_required();
    for (const ValueId id : program_.values.ids_backwards()) {
      const Value& value = program_[id];
      std::vector<Use> uses = std::move(uses_[id]);
      if (is<graph::Stored, graph::Constant, graph::Blank>(value.primitive) ||
          comes_from_call(value.primitive))
        continue;
      if (reasons_[id] == Reason::none) reasons_[id] = objection_to_inlining(id, uses);
      if (reasons_[id] != Reason::none) uses = {{id}};
      for (const Use& use : uses) pass_to_operands(id, use);
    }
    return std::move(reasons_);
  }

 private:
  void require(ValueId id, Reason reason) {
    const ValueId base = alias(program_, id).base;
    if (!is<graph::Stored, graph::Blank>(program_[base].primitive)) reasons_[base] = reason;
  }

  void mark_required() {
    for (const ValueId id : program_.values.ids()) {
      const Value& value = program_[id];
      reasons_[id] = is<graph::Reduce, graph::PartialReduce, graph::Scan>(value.primitive)
                         ? Reason::reduction
                         : value.pinned;
      if (value.in_place) {
        reasons_[id] = Reason::written_to;
        require(value.operands[0], Reason::written_to);
        overwritten_by_[value.operands[0]] = id;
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

  Reason objection_to_inlining(ValueId id, const std::vector<Use>& uses) const {
    const Value& value = program_[id];
    if (uses.empty()) return Reason::none;
    if (!options_.fuse && value.ends_operation && !graph::is_view(value.primitive)) {
      return Reason::unfused;
    }
    if (is<graph::CheckIndex>(value.primitive) && std::ranges::all_of(uses, &Use::partial)) {
      return Reason::bounds_check;
    }
    for (const Use& use : uses) {
      if (would_see_a_write(value, use)) return Reason::read_before_write;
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
    }
    return graph::is_view(value.primitive) || cheaper_repeated(id, uses) ? Reason::none
                                                                         : Reason::costly_to_repeat;
  }

  // Whether an operand will have been overwritten by the time that `use` loads it. Steps keep the
  // program's order of a write and the reads of what it overwrites.
  bool would_see_a_write(const Value& value, const Use& use) const {
    return std::ranges::any_of(value.operands, [&](ValueId operand) {
      const std::optional<ValueId> write = overwritten_by_[operand];
      if (!write || use.root != *write) return write && use.root > *write;
      const Overlap shared = overlap(program_, value, program_[*write]);
      return shared == Overlap::possible || (shared == Overlap::exact && use.route != 0);
    });
  }

  std::int64_t evaluations(const Value& value, const Use& use) const {
    const Value& root = program_[use.root];
    if (root.in_place) return use.copies * program_[root.operands[1]].size();
    if (is<graph::PartialReduce>(root.primitive))
      return use.copies * program_[root.operands[0]].size();
    const auto* reduce = root.as<graph::Reduce>();
    if (!reduce) return use.copies * root.size();
    const Value& whole = program_[root.operands[0]];
    for (std::size_t axis = 0; axis < whole.shape.size(); ++axis) {
      const std::int64_t extent = whole.shape[axis];
      const bool may_share = !reduce->axes[axis] && extent <= budget::longest_shared_axis;
      if (may_share && value.size() * extent == whole.size()) return use.copies * value.size();
    }
    return use.copies * whole.size();
  }

  bool cheaper_repeated(ValueId id, const std::vector<Use>& uses) const {
    const Value& value = program_[id];
    if (uses.size() == 1 && evaluations(value, uses[0]) <= value.size()) return true;
    const std::optional<Expression> expression = measure(id);
    if (!expression) return false;
    if (uses.size() > most_repeats && expression->values > 1) return false;

    // What follows from a reduction, element for element, is done once in that reduction's kernel.
    if (expression->reduction_size == value.size() && !expression->has_views) return false;

    double repeats = -static_cast<double>(value.size());
    for (const Use& use : uses) repeats += static_cast<double>(evaluations(value, use));
    const auto count = static_cast<double>(uses.size());
    const double exposed = std::max(expression->instructions - hidden_instructions, 0.0);
    const double repeating =
        (count - 1) * expression->bytes_read + repeats * exposed / instructions_per_byte;
    // A root that is only used element for element can still share its readers' kernel.
    const bool needs_launch =
        std::ranges::any_of(uses, [](const Use& use) { return use.route != 0; });
    const double storing =
        (count + 1) * static_cast<double>(value.bytes()) + (needs_launch ? launch_bytes : 0);
    return repeating < storing;
  }

  struct Expression {
    std::size_t values = 0;
    double instructions = 0;
    double bytes_read = 0;
    bool has_views = false;
    std::int64_t reduction_size = 0;  // Of the largest that it reads.
  };

  // What computing `id` from arrays in memory takes, unless it is too large to consider repeating.
  std::optional<Expression> measure(ValueId id) const {
    Expression expression;
    std::vector<ValueId> found{id};
    std::vector<double> copies{1};
    for (std::size_t next = 0; next < found.size(); ++next) {
      const Value& value = program_[found[next]];
      if (is<graph::Stored>(value.primitive) || reasons_[found[next]] != Reason::none) {
        expression.bytes_read += static_cast<double>(value.bytes());
        if (is<graph::Reduce>(value.primitive))
          expression.reduction_size = std::max(expression.reduction_size, value.size());
        continue;
      }
      if (++expression.values > most_values_repeated) return std::nullopt;
      expression.instructions += copies[next] * budget::instructions(program_, value);
      expression.has_views |= graph::is_view(value.primitive);
      for (const ValueId operand : value.operands) {
        const bool is_free = is<graph::Constant>(program_[operand].primitive);
        if (is_free || std::ranges::find(found, operand) != found.end()) continue;
        found.push_back(operand);
        copies.push_back(copies[next] * budget::operand_copies(program_, value));
      }
    }
    return expression;
  }

  // The use that `id` makes of its operand at `position`, in serving `use`.
  Use extended(Use use, ValueId id, std::size_t position) const {
    const Value& value = program_[id];
    const Value& operand = program_[value.operands[position]];
    use.copies *= budget::operand_copies(program_, value);
    const bool gathers = is<graph::Gather>(value.primitive) && position == 0;
    const bool places = is<graph::Update>(value.primitive) && position == 1 && !value.in_place;
    if (graph::is_view(value.primitive) || gathers || places) {
      boost::hash_combine(use.route, number(id) + 1);
      if (is<graph::Reshape>(value.primitive) || places) ++use.reshapes;
      use.partial = use.partial || gathers || leaves_some_out(value, operand);
    } else if (!is<graph::Reduce, graph::PartialReduce>(value.primitive) && !value.in_place &&
               operand.shape != value.shape) {
      boost::hash_range(use.route, value.shape.begin(), value.shape.end());
    }
    return use;
  }

  static bool leaves_some_out(const Value& value, const Value& operand) {
    const auto* view = value.as<graph::View>();
    if (!view) return false;
    graph::AxisSet moving;
    for (const graph::View::Pick& pick : view->picks) {
      if (pick.step != 0) moving.set(pick.axis);
    }
    return graph::element_count(value.shape, moving) < operand.size();
  }

  void pass_to_operands(ValueId id, const Use& use) {
    const Value& value = program_[id];
    Spending& spent = spent_[use.root];
    if (looks_[id] == looks_[use.root]) spent.at_last_repeat = spent.weight;
    spent.weight += use.copies * budget::weight(program_, value);
    if (id != use.root) --spent.arrays;  // It was counted as one until now.
    for (std::size_t position = value.in_place ? 1 : 0; position < value.operands.size();
         ++position) {
      const ValueId operand = value.operands[position];
      if (is<graph::Constant>(program_[operand].primitive)) continue;
      const Use onward = extended(use, id, position);
      // Looking only at recent uses keeps this linear; a duplicate merely overstates the cost.
      auto recent = uses_[operand] | std::views::reverse | std::views::take(2 * most_repeats);
      if (std::ranges::find(recent, onward) != recent.end()) continue;
      uses_[operand].push_back(onward);
      ++spent.arrays;
    }
  }

  const Program& program_;
  const Options& options_;
  PerValue<Reason> reasons_;
  PerValue<std::vector<Use>> uses_;
  PerValue<Spending> spent_;  // By root.
  PerValue<std::uint64_t> looks_;
  PerValue<std::optional<ValueId>> overwritten_by_;
};

}  // namespace

PerValue<Reason> choose_roots(const Program& program, const Options& options) {
  return RootChooser(program, options).run();
}

}  // namespace sinter::passes
