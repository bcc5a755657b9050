#include "calls/attention/formula.hpp"

#include <cmath>
#include <map>
#include <set>

#include <fmt/format.h>

#include "calls/attention/causal_masks.hpp"
#include "passes/ir/alias.hpp"
#include "passes/ir/coordinates.hpp"

namespace sinter::calls {
namespace {

using graph::Op;

bool is_matrix_product(const passes::Value& value) {
  return graph::is_call(value.primitive) && graph::name(value.primitive) == "gemm";
}

// Reads from the last product back to the first.
class FormulaReader {
 public:
  FormulaReader(const passes::Program& program, ValueId last)
      : program_(program), last_(last), dtype_(program[program[last].operands[1]].dtype) {}

  std::optional<Formula> run(const passes::PerValue<int>& uses) {
    const ValueId weights = past_forms(program_[last_].operands[0]);
    std::optional<ValueId> scores;
    const auto softmax = nearest(weights, [&](ValueId id) { return bool(scores = scores_of(id)); });
    if (!softmax || !follows_a_product(*scores)) return std::nullopt;
    formula_.scores = program_[*softmax].shape;
    formula_.obstacle = softmax != weights ? through("weights", weights) : read_scores(*scores);
    if (formula_.obstacle.empty() && !is_private(uses))
      formula_.obstacle = "its scores or weights are needed for something else";
    return std::move(formula_);
  }

 private:
  // The first that passes `test`, of the values that `start` follows from element by element.
  template <class Test>
  std::optional<ValueId> nearest(ValueId start, Test&& test) const {
    constexpr std::size_t farthest = 48;
    std::vector<ValueId> found{start};
    for (std::size_t next = 0; next < std::min(found.size(), farthest); ++next) {
      if (test(found[next])) return found[next];
      const passes::Value& value = program_[found[next]];
      if (!is<graph::Map, graph::View, graph::Reshape>(value.primitive)) continue;
      for (const ValueId operand : value.operands) {
        if (program_[operand].size() == value.size() && std::ranges::count(found, operand) == 0)
          found.push_back(operand);
      }
    }
    return std::nullopt;
  }

  bool follows_a_product(ValueId start) const {
    return nearest(start, [&](ValueId id) { return is_matrix_product(program_[id]); }).has_value();
  }

  std::string through(const char* what, ValueId id) const {
    return fmt::format("its {} go through {}", what, program_[id].operation);
  }

  bool is_own_dtype(DType dtype) const {
    return dtype == dtype_ || dtype == graph::compute_dtype(dtype_);
  }

  // Past roundings, and changes of shape that leave rows whole.
  ValueId past_forms(ValueId id) {
    for (;; id = program_[id].operands[0]) {
      const passes::Value& value = program_[id];
      if (value.operands.size() != 1) return id;
      const passes::Value& operand = program_[value.operands[0]];
      const bool keeps_rows = !value.shape.empty() && !operand.shape.empty() &&
                              value.shape.end()[-1] == operand.shape.end()[-1];
      if (applies(value, Op::cast) ? !is_own_dtype(value.dtype) || !is_own_dtype(operand.dtype)
                                   : !keeps_rows || !keeps_order(program_, value))
        return id;
      inner_.insert(id);
    }
  }

  // For `op` of an array and a reduction of each of its rows, that array.
  std::optional<ValueId> normalised(ValueId id, Op op, graph::Combiner combiner) {
    const passes::Value& value = program_[id];
    if (!applies(value, op) || value.shape.empty()) return std::nullopt;
    const graph::AxisSet row(1ULL << (value.shape.size() - 1));
    if (program_[value.operands[1]].shape != graph::reduced_shape(value.shape, row, true))
      return std::nullopt;
    ValueId total = past_forms(value.operands[1]);
    for (; keeps_order(program_, program_[total]); total = past_forms(program_[total].operands[0]))
      inner_.insert(total);
    const passes::Value& reduce = program_[total];
    if (reduce.primitive != graph::Primitive(graph::Reduce{combiner, row}) ||
        program_[reduce.operands[0]].shape != value.shape)
      return std::nullopt;
    inner_.insert({id, total});
    const ValueId terms = past_forms(value.operands[0]);
    return terms == past_forms(reduce.operands[0]) ? std::optional(terms) : std::nullopt;
  }

  // What a value is the softmax of, along its last axis.
  std::optional<ValueId> scores_of(ValueId id) {
    const std::optional powers = normalised(id, Op::divide, graph::Combiner::sum);
    if (!powers || !applies(program_[*powers], Op::exp)) return std::nullopt;
    inner_.insert(*powers);
    return normalised(past_forms(program_[*powers].operands[0]), Op::subtract,
                      graph::Combiner::max);
  }

  std::optional<double> number_at(ValueId id) {
    id = beneath_views(program_, id);
    if (!is<graph::Constant>(program_[id].primitive)) return std::nullopt;
    formula_.numbers.push_back(id);
    return real_number(program_[id]);
  }

  // The operand that holds the scores. The other is smaller, or comes from no product.
  std::size_t side_of_scores(const passes::Value& value, std::size_t first) const {
    const ValueId operand = value.operands[first];
    return program_[operand].size() == value.size() && follows_a_product(operand) ? first
                                                                                  : first + 1;
  }

  void add_conditions(ValueId flags, bool shown, int depth = 0) {
    const passes::Value& value = program_[flags];
    if (depth > 2 || !applies(value, shown ? Op::bitwise_and : Op::bitwise_or))
      return formula_.conditions.push_back({flags, shown});
    for (const ValueId part : value.operands) add_conditions(part, shown, depth + 1);
  }

  // Each of these returns an obstacle, or nothing.
  std::string read_scores(ValueId id) {
    while (!is_matrix_product(program_[id])) {
      const passes::Value& value = program_[id];
      const bool selects = applies(value, Op::select);
      if (!is<graph::Map>(value.primitive) || value.operands.size() != (selects ? 3 : 2))
        return through("scores", id);
      const std::size_t side = side_of_scores(value, selects ? 1 : 0);
      const ValueId other = value.operands[(selects ? 3 : 1) - side];
      if (program_[value.operands[side]].shape != value.shape)
        return "its scores are broadcast to a larger shape";
      if (std::string obstacle = read_step(id, side, other); !obstacle.empty()) return obstacle;
      inner_.insert(id);
      id = past_forms(value.operands[side]);
    }
    inner_.insert(formula_.first_product = id);
    return {};
  }

  std::string read_step(ValueId id, std::size_t side, ValueId other) {
    const passes::Value& value = program_[id];
    const bool divides = applies(value, Op::divide) && side == 0;
    if (divides || applies(value, Op::multiply)) {
      const std::optional factor = number_at(other);
      if (factor) formula_.scale *= divides ? 1 / *factor : *factor;
      if (std::isnormal(static_cast<float>(formula_.scale)) && factor > 0) return {};
      return "its scale is not a positive C++ number";
    }
    if (!applies(value, Op::select) && !applies(value, Op::add)) return through("scores", id);
    if (value.shape != formula_.scores) return "it is reshaped between its mask and its softmax";
    if (formula_.addend) return "it has another mask before the one that is added";
    if (applies(value, Op::select)) {
      add_conditions(value.operands[0], side == 1);
      if (number_at(other) == -HUGE_VAL) return {};
      return "it hides scores with something other than -infinity";
    }
    const passes::Value& cast = program_[other];
    formula_.addend = applies(cast, Op::cast) && cast.dtype != dtype_ ? cast.operands[0] : other;
    if (formula_.scale != 1) return "it is scaled after its mask is added";
    return program_[*formula_.addend].dtype == dtype_ ? "" : "its mask differs from it in dtype";
  }

  bool is_private(const passes::PerValue<int>& uses) const {
    std::map<ValueId, int> own{{program_[last_].operands[0], 1}};
    for (const ValueId id : inner_) {
      for (const ValueId operand : program_[id].operands) ++own[operand];
    }
    return std::ranges::all_of(inner_, [&](ValueId id) { return own[id] == uses[id]; });
  }

  const passes::Program& program_;
  ValueId last_;
  DType dtype_;
  Formula formula_;
  std::set<ValueId> inner_;  // From the first product to the weights.
};

}  // namespace

bool keeps_order(const passes::Program& program, const passes::Value& view) {
  if (!is<graph::View>(view.primitive)) return is<graph::Reshape>(view.primitive);
  const passes::Value& operand = program[view.operands[0]];
  const passes::Coordinates at = passes::variables(view.shape);
  return view.size() == operand.size() &&
         passes::flatten(operand_coordinates(view, operand, at), operand.shape) ==
             passes::flatten(at, view.shape);
}

std::optional<Formula> read_formula(const passes::Program& program,
                                    const passes::PerValue<int>& uses, ValueId last) {
  if (!is_matrix_product(program[last]) || graph::is_complex(program[last].dtype))
    return std::nullopt;
  return FormulaReader(program, last).run(uses);
}

}  // namespace sinter::calls
