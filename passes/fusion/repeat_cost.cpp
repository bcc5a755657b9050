#include "passes/fusion/repeat_cost.hpp"

#include <algorithm>
#include <ranges>

#include "passes/ir/budget.hpp"

namespace sinter::passes {
namespace {

// The cost model counts in bytes of memory traffic. The figures are an H100's.
constexpr double instructions_per_byte = 10;
constexpr double hidden_instructions = 40;  // An element's arithmetic that waiting on memory hides.
constexpr double hidden_by_few_bytes = 3;
constexpr std::int64_t largest_vector = 256 << 10;
constexpr double launch_bytes = 8e6;
constexpr double unshared_in_a_patch = 0.5;  // Of the work for a stencil's neighbours.

constexpr std::size_t most_passes = 8;
// A table over all pairs of small arrays is far dearer to store than they are to read.
constexpr std::size_t most_passes_over_a_table = 32;
constexpr double least_growth_of_a_table = 64;
constexpr std::size_t most_values_repeated = 64;

double real(std::integral auto count) { return static_cast<double>(count); }

struct Expression {
  std::size_t values = 0;
  int weight = 0;
  double instructions = 0;
  double views = 0;  // Each stands for a load.
  double bytes_read = 0;
  std::int64_t reduction_size = 0;  // Of the largest that it reads.
  bool rearranges = false;          // It takes a view of something that the plan computes.
  bool follows_a_sweep = false;     // It reads a reduction over just as many elements.
};

// What computing `id` from arrays in memory takes, unless it is too large to consider repeating.
std::optional<Expression> measure(const Program& program, const PerValue<Reason>& roots,
                                  ValueId id) {
  Expression expression;
  std::vector<ValueId> found{id};
  std::vector<int> copies{1};
  for (std::size_t next = 0; next < found.size(); ++next) {
    const Value& value = program[found[next]];
    if (is<graph::Stored>(value.primitive) || (next > 0 && roots[found[next]] != Reason::none)) {
      expression.bytes_read += real(value.bytes());
      if (!is<graph::Reduce>(value.primitive)) continue;
      expression.reduction_size = std::max(expression.reduction_size, value.size());
      expression.follows_a_sweep |= program[value.operands[0]].size() == program[id].size();
      continue;
    }
    if (++expression.values > most_values_repeated) return std::nullopt;
    expression.weight += copies[next] * budget::weight(program, value);
    if (graph::is_view(value.primitive) || is<graph::Roll>(value.primitive)) {
      ++expression.views;
      expression.rearranges |= !is<graph::Stored>(program[value.operands[0]].primitive);
    } else if (!is<graph::Update>(value.primitive)) {
      expression.instructions += copies[next] * budget::instructions(program, value);
    }
    for (const ValueId operand :
         std::span(value.operands).subspan(leaves_only_walls(program, value) ? 1 : 0)) {
      const bool is_free = is<graph::Constant>(program[operand].primitive);
      if (is_free || std::ranges::find(found, operand) != found.end()) continue;
      found.push_back(operand);
      copies.push_back(std::min(copies[next] * budget::operand_copies(program, value),
                                budget::weight_per_kernel));
    }
  }
  return expression;
}

std::int64_t evaluations(const Program& program, const Value& value, const Use& use) {
  const Shape& extents = extents_of(program, use.root);
  const std::int64_t points = graph::element_count(extents);
  if (const auto* reduce = program[use.root].as<graph::Reduce>()) {
    for (std::size_t axis = 0; axis < extents.size(); ++axis) {
      const bool may_share = !reduce->axes[axis] && extents[axis] <= budget::longest_shared_axis;
      if (may_share && value.size() * extents[axis] == points) return use.copies * value.size();
    }
  }
  return use.copies * points;
}

// Whether two uses go through memory side by side, as a stencil's do, so that one pass serves both.
bool are_neighbours(const Use& a, const Use& b) {
  const auto alike = [](const Index& x, const Index& y) {
    if (!x.is_shallow() || !y.is_shallow() || x.terms().empty()) return x == y;
    const auto axes = std::views::filter(&Index::Term::is_axis);
    const auto step = [](const Index::Term& term) {
      return std::pair(term.variable, term.coefficient);
    };
    return std::ranges::equal(x.terms() | axes, y.terms() | axes, {}, step, step);
  };
  return a.root == b.root && std::ranges::equal(*a.at, *b.at, alike);
}

// Whether each point of the root needs just its own element, so that the two can share a kernel.
bool is_pointwise(const Program& program, const Value& value, const Use& use) {
  const Shape& extents = extents_of(program, use.root);
  return flatten(*use.at, value.shape) == flatten(variables(extents), extents);
}

// Whether a value is one row, for all those of a half-precision array. Every lane computes its own,
// and the casts have used up what the few bytes hide.
bool is_spread_over_halves(const Program& program, const Value& value, const Use& use) {
  const Value& root = program[use.root];
  return graph::is_half(root.dtype) && !sweeps(root) && !root.shape.empty() &&
         value.size() == root.shape[root.shape.size() - 1] && !value.shape.empty() &&
         value.size() == value.shape[value.shape.size() - 1];
}

}  // namespace

bool cheaper_repeated(const Program& program, const PerValue<Reason>& roots, ValueId id,
                      std::span<const Use> all_uses, int spare_weight, std::int64_t largest_array) {
  const Value& value = program[id];
  const bool is_stored = roots[id] != Reason::none;
  auto uses = all_uses | std::views::filter([](const Use& use) { return !use.for_wall; });
  const auto count = std::ranges::distance(uses);
  const auto pointwise = [&](const Use& use) { return is_pointwise(program, value, use); };
  if (is_stored && std::ranges::all_of(uses, pointwise)) return false;
  if (count == 0) return true;
  if (!is_stored && count == 1) {
    const std::int64_t times = evaluations(program, value, uses.front());
    if (times <= value.size() || budget::is_most_of(value.size(), times)) return true;
  }

  const std::optional<Expression> expression = measure(program, roots, id);
  if (!expression) return false;
  // What follows from a reduction, element for element, is done once in that reduction's kernel.
  if (expression->reduction_size == value.size() && !expression->rearranges) return false;

  const bool is_table = expression->bytes_read * least_growth_of_a_table <= real(value.bytes());
  std::vector<const Use*> passes;
  double repeats = -real(value.size());
  double neighbours = is_stored ? unshared_in_a_patch : 0;  // That each element computes.
  for (const Use& use : uses) {
    const double times = real(evaluations(program, value, use));
    if (std::ranges::any_of(passes, [&](const Use* pass) { return are_neighbours(*pass, use); })) {
      neighbours +=
          times / real(value.size()) * (sweeps(program[use.root]) ? 1 : unshared_in_a_patch);
      continue;
    }
    passes.push_back(&use);
    repeats += times;
    if (passes.size() > (is_table ? most_passes_over_a_table : most_passes) &&
        expression->values > 1)
      return false;
  }
  if (count > std::ssize(passes) && count * expression->weight > spare_weight) return false;

  // A product reads few bytes for each term, and so hides little of its vector's arithmetic.
  const bool is_vector =
      value.bytes() <= largest_vector &&
      std::ranges::any_of(uses, [&](const Use& use) { return program[use.root].is_unguarded; });
  // Nor does a kernel over all pairs, whose points far outnumber the elements that it moves.
  const bool is_for_pairs =
      value.size() <= largest_array &&
      repeats >= std::max(least_growth_of_a_table * real(value.size()), 4 * real(largest_array));
  const bool hides_little =
      is_vector || is_for_pairs || std::ranges::any_of(uses, [&](const Use& use) {
        return is_spread_over_halves(program, value, use);
      });
  const auto exposed = [hidden = hides_little ? hidden_by_few_bytes
                                              : hidden_instructions](double instructions) {
    return std::max(instructions - hidden, 0.0) / instructions_per_byte;
  };
  const double width = std::max(real(itemsize(value.dtype)) / 4, 1.0);
  const double for_neighbours = neighbours * width * (expression->instructions + expression->views);
  // No cache line serves a gather twice, so it loads all the operands for every repeat.
  const double extra_loads =
      std::ranges::any_of(uses, &Use::gathered)
          ? std::max(expression->bytes_read - real(value.bytes()), 0.0) / real(value.size())
          : 0;
  const double repeating =
      (real(passes.size()) - 1) * expression->bytes_read + std::max(repeats, 0.0) * extra_loads +
      repeats * exposed(expression->instructions) + real(value.size()) * exposed(for_neighbours);
  const bool needs_no_launch = expression->follows_a_sweep || std::ranges::all_of(uses, pointwise);
  const double storing = (real(passes.size()) + (is_stored ? 0 : 1)) * real(value.bytes()) +
                         (needs_no_launch ? 0 : launch_bytes);
  return repeating < storing;
}

}  // namespace sinter::passes
