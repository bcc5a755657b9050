#include "calls/gemm/turn_products.hpp"

#include "calls/gemm/call.hpp"
#include "graph/view.hpp"
#include "passes/ir/loop.hpp"

namespace sinter::calls {
namespace {

graph::View transposing(std::size_t axes) {
  graph::View view;
  for (std::size_t axis = 0; axis < axes; ++axis) view.picks.push_back({0, 1, axis});
  std::swap(view.picks[axes - 2].axis, view.picks[axes - 1].axis);
  return view;
}

Shape transposed(Shape shape) {
  std::swap(shape[shape.size() - 2], shape[shape.size() - 1]);
  return shape;
}

bool turns_a_product(const passes::Program& program, const passes::Value& value) {
  const auto* view = value.as<graph::View>();
  if (!view) return false;
  const passes::Value& product = program[value.operands[0]];
  return passes::call_as<Gemm>(product) && !product.held_as &&
         std::min(product.shape.end()[-2], product.shape.end()[-1]) > 1 &&
         value.shape == transposed(product.shape) &&
         *view == graph::canonical(transposing(value.shape.size()), value.shape);
}

}  // namespace

passes::Program turn_products(passes::Program program, const passes::Hardware& /*hardware*/,
                              std::set<std::string>& /*remarks*/) {
  const passes::PerValue<int> uses = count_uses(program);
  passes::PerValue<bool> turns;
  for (const passes::Value& value : program.values)
    turns.add(turns_a_product(program, value) && uses[value.operands[0]] == 1);
  if (std::ranges::count(turns, true) == 0) return program;
  std::size_t place = 0;
  return dce(rewrite(std::move(program), [&](passes::Program& next, passes::Value value) {
    if (!turns[ValueId(place++)]) return next.values.add(std::move(value));
    passes::Value product = next[value.operands[0]];
    product.shape = value.shape;
    std::swap(product.operands[0], product.operands[1]);
    for (ValueId& factor : product.operands) {
      const Shape shape = transposed(next[factor].shape);
      factor = next.values.add({graph::canonical(transposing(shape.size()), shape),
                                next[factor].dtype, shape, {factor}, product.operation});
    }
    return next.values.add(std::move(product));
  }));
}

}  // namespace sinter::calls
