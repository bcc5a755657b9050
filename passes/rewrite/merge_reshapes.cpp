#include "passes/rewrite/merge_reshapes.hpp"

#include "passes/ir/coordinates.hpp"

namespace sinter::passes {
namespace {

using graph::Reshape;
using graph::View;

constexpr int reshapes_in_long_chain = 4;

// The views that lead to a value.
struct Chain {
  ValueId source = {};
  int reshapes = 0;
};

// The slice of `source` that has the elements of its view `id`, with both in row-major order.
std::optional<View> as_slice(const Program& program, ValueId id, ValueId source) {
  Coordinates at = unflatten(Index::variable(0, program[id].size()), program[id].shape);
  for (; id != source; id = program[id].operands[0])
    at = operand_coordinates(program[id], program[program[id].operands[0]], at);
  const Index position = flatten(at, program[source].shape);
  View::Pick pick{.start = position.constant()};
  for (const Index::Term& term : position.terms()) {
    if (term.quotient) return std::nullopt;
    pick.step = term.coefficient;
  }
  return View{{pick}};
}

}  // namespace

Program merge_reshapes(Program program) {
  if (!has(program, is<Reshape>) || !program.lengths.empty()) return program;
  PerValue<Chain> chains;
  return rewrite(std::move(program), [&](Program& next, Value value) {
    const auto add = [&](Value added) {
      Chain chain{ValueId(next.values.size())};
      if (graph::is_view(added.primitive)) chain = chains[added.operands[0]];
      if (is<Reshape>(added.primitive)) ++chain.reshapes;
      chains.add(chain);
      return next.values.add(std::move(added));
    };
    if (!is<Reshape>(value.primitive)) return add(std::move(value));

    ValueId& operand = value.operands[0];
    const auto [source, reshapes] = chains[operand];
    if (reshapes + 1 < reshapes_in_long_chain) return add(std::move(value));
    if (std::optional<View> slice = as_slice(next, operand, source)) {
      const ValueId line =
          add({Reshape{}, value.dtype, {next[source].size()}, {source}, value.operation});
      operand = add({std::move(*slice), value.dtype, {value.size()}, {line}, value.operation});
    } else {
      chains[operand] = {operand};
    }
    return add(std::move(value));
  });
}

}  // namespace sinter::passes
