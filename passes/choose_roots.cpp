#include "passes/choose_roots.hpp"

#include <algorithm>

#include <boost/container_hash/hash.hpp>

#include "passes/alias.hpp"
#include "passes/budget.hpp"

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

  friend bool operator==(const Use&, const Use&) = default;
};

struct Spending {
  int weight = 0;
  int arrays = 0;
};

// Walks from the outputs to the inputs, so that each value is judged knowing all its uses.
class RootChooser {
 public:
  RootChooser(const Program& program, const Options& options)
      : program_(program),
        options_(options),
        reasons_(program.values.size()),
        uses_(program.values.size()),
        spent_(program.values.size()) {}

  PerValue<Reason> run() {
    mark_required();
    for (const ValueId id : program_.values.ids_backwards()) {
      const Value& value = program_[id];
      std::vector<Use> uses = std::move(uses_[id]);
      if (is<graph::Stored, graph::Constant>(value.recipe) || is_from_library(value)) continue;
      if (reasons_[id] == Reason::none) reasons_[id] = objection_to_inlining(id, uses);
      if (reasons_[id] != Reason::none) uses = {{id}};
      for (const Use& use : uses) pass_to_operands(id, use);
    }
    return std::move(reasons_);
  }

 private:
  static bool is_from_library(const Value& value) {
    return graph::is_call(value.recipe) || is<graph::Result>(value.recipe);
  }

  void require(ValueId id, Reason reason) {
    const ValueId base = alias(program_, id).base;
    if (!is<graph::Stored>(program_[base].recipe)) reasons_[base] = reason;
  }

  void mark_required() {
    for (const ValueId id : program_.values.ids()) {
      const Value& value = program_[id];
      if (is<graph::Reduce>(value.recipe)) reasons_[id] = Reason::reduction;
      if (is_from_library(value)) reasons_[id] = Reason::from_library;
      if (!graph::is_call(value.recipe)) continue;
      for (const ValueId operand : value.operands) require(operand, Reason::for_library);
    }
    for (const ValueId output : program_.outputs) require(output, Reason::requested);
  }

  Reason objection_to_inlining(ValueId id, const std::vector<Use>& uses) const {
    const Value& value = program_[id];
    if (uses.empty()) return Reason::none;
    if (!options_.fuse && value.ends_operation && !graph::is_view(value.recipe)) {
      return Reason::unfused;
    }
    for (const Use& use : uses) {
      const Spending& spent = spent_[use.root];
      if (spent.weight + budget::weight(program_, value) > budget::weight_per_kernel ||
          (value.operands.size() > 1 && spent.arrays >= budget::arrays_per_kernel)) {
        return Reason::over_budget;
      }
      if (use.reshapes > most_reshapes) return Reason::tangled_indices;
    }
    return graph::is_view(value.recipe) || cheaper_repeated(id, uses) ? Reason::none
                                                                      : Reason::costly_to_repeat;
  }

  std::int64_t evaluations(const Use& use) const {
    const Value& root = program_[use.root];
    return is<graph::Reduce>(root.recipe) ? program_[root.operands[0]].size() : root.size();
  }

  bool cheaper_repeated(ValueId id, const std::vector<Use>& uses) const {
    const Value& value = program_[id];
    if (uses.size() == 1 && evaluations(uses[0]) <= value.size()) return true;
    const std::optional<Expression> expression = measure(id);
    if (!expression) return false;
    if (uses.size() > most_repeats && expression->values > 1) return false;

    double repeats = -static_cast<double>(value.size());
    for (const Use& use : uses) repeats += static_cast<double>(evaluations(use));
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
  };

  // What computing `id` from arrays in memory takes, unless it is too large to consider repeating.
  std::optional<Expression> measure(ValueId id) const {
    Expression expression;
    std::vector<ValueId> found{id};
    for (std::size_t next = 0; next < found.size(); ++next) {
      const Value& value = program_[found[next]];
      if (is<graph::Stored>(value.recipe) || reasons_[found[next]] != Reason::none) {
        expression.bytes_read += static_cast<double>(value.bytes());
        continue;
      }
      if (++expression.values > most_values_repeated) return std::nullopt;
      expression.instructions += budget::instructions(program_, value);
      for (const ValueId operand : value.operands) {
        const bool is_free = is<graph::Constant>(program_[operand].recipe);
        if (!is_free && std::ranges::find(found, operand) == found.end()) found.push_back(operand);
      }
    }
    return expression;
  }

  void pass_to_operands(ValueId id, const Use& use) {
    const Value& value = program_[id];
    Spending& spent = spent_[use.root];
    spent.weight += budget::weight(program_, value);
    if (id != use.root) --spent.arrays;  // It was counted as one until now.
    for (const ValueId operand : value.operands) {
      if (is<graph::Constant>(program_[operand].recipe)) continue;
      Use onward = use;
      if (graph::is_view(value.recipe)) {
        boost::hash_combine(onward.route, number(id) + 1);
        if (is<graph::Reshape>(value.recipe)) ++onward.reshapes;
      } else if (is<graph::Map>(value.recipe) && program_[operand].shape != value.shape) {
        boost::hash_range(onward.route, value.shape.begin(), value.shape.end());
      }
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
};

}  // namespace

PerValue<Reason> choose_roots(const Program& program, const Options& options) {
  return RootChooser(program, options).run();
}

}  // namespace sinter::passes
