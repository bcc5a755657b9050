#include "passes/rewrite/untranspose_sums.hpp"

#include <algorithm>

namespace sinter::passes {
namespace {

Shape swapped(const Shape& shape) { return {shape[1], shape[0]}; }

bool is_transpose(const Program& program, const Value& value) {
  const auto* view = value.as<graph::View>();
  const auto moves_along = [&](std::size_t source, std::size_t axis) {
    return view->picks[source].step == 1 && view->picks[source].axis == axis;
  };
  return view && value.shape.size() == 2 &&
         program[value.operands[0]].shape == swapped(value.shape) && moves_along(0, 1) &&
         moves_along(1, 0);
}

bool is_row_or_column(const Value& value) {
  return value.shape.size() == 2 && std::ranges::count(value.shape, 1) > 0;
}

bool is_transposed_product(const Program& program, const Value& sum) {
  const auto* reduce = sum.as<graph::Reduce>();
  // One that stays pending must give the same bits when it is computed alone.
  if (!reduce || !adds_up(reduce->combiner) || reduce->axes.count() != 1 || sum.survives)
    return false;
  const Value& terms = program[sum.operands[0]];
  if (!applies(terms, graph::Op::multiply)) return false;
  const Value &a = program[terms.operands[0]], &b = program[terms.operands[1]];
  return (is_transpose(program, a) && is_row_or_column(b)) ||
         (is_row_or_column(a) && is_transpose(program, b));
}

ValueId add_untransposed(Program& program, const Value& sum) {
  const auto add = [&](graph::Primitive primitive, DType dtype, const Shape& shape,
                       std::vector<ValueId> operands) {
    return program.values.add(
        {std::move(primitive), dtype, shape, std::move(operands), sum.operation});
  };
  Value terms = program[sum.operands[0]];
  for (ValueId& id : terms.operands) {
    const Value& factor = program[id];
    id = is_transpose(program, factor)
             ? factor.operands[0]
             : add(graph::Reshape{}, factor.dtype, swapped(factor.shape), {id});
  }
  const auto [combiner, axes] = *sum.as<graph::Reduce>();
  const ValueId turned = add(terms.primitive, terms.dtype, swapped(terms.shape), terms.operands);
  const ValueId total = add(graph::Reduce{combiner, axes ^ graph::AxisSet(0b11)}, sum.dtype,
                            sum.shape.size() == 2 ? swapped(sum.shape) : sum.shape, {turned});
  program.values[total].is_unguarded = sum.is_unguarded;
  return sum.shape.size() == 2 ? add(graph::Reshape{}, sum.dtype, sum.shape, {total}) : total;
}

}  // namespace

Program untranspose_sums(Program program, const Options& options) {
  const auto is_wanted = [&](const Value& any) { return is_transposed_product(program, any); };
  if (!options.fuse || std::ranges::none_of(program.values, is_wanted)) return program;
  return rewrite(std::move(program), [](Program& next, Value value) {
    return is_transposed_product(next, value) ? add_untransposed(next, value)
                                              : next.values.add(std::move(value));
  });
}

}  // namespace sinter::passes
