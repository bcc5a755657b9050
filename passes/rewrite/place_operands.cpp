#include "passes/rewrite/place_operands.hpp"

#include "passes/ir/alias.hpp"

namespace sinter::passes {
namespace {

using Suits = bool (*)(const Alias&, const Value&);

// Returns `id` if it is an alias that `suits`, and otherwise a copy.
ValueId place(Program& program, ValueId id, Suits suits) {
  const Value& value = program[id];
  if (const auto found = try_alias(program, id); found && suits(*found, value)) {
    // Part of an elementwise result is cheaper to compute than the whole of it.
    const Value& base = program[found->base];
    const bool whole_anyway = !is<graph::Map, graph::Iota, graph::Gather>(base.primitive);
    if (whole_anyway || value.size() >= base.size()) return id;
  }
  return program.values.add(
      {graph::Map{graph::Op::copy}, value.dtype, value.shape, {id}, value.operation, true});
}

bool suits_anyone(const Alias& /*where*/, const Value& /*value*/) { return true; }

bool suits_blas(const Alias& where, const Value& value) {
  return as_matrices(where, value.shape).has_value();
}

bool is_dense(const Alias& where, const Value& value) {
  return graph::is_row_major(where.layout, value.shape);
}

bool suits_cudnn(const Alias& where, const Value& value) {
  return is_dense(where, value) && (where.layout.offset * itemsize(value.dtype)).is_multiple_of(16);
}

Suits demand_of(const graph::Primitive& call, std::size_t position) {
  if (graph::is_layer(call)) return suits_cudnn;
  if (is<graph::GemmList>(call)) return suits_blas;
  // An epilogue's operands were found to suit when it was folded.
  if (is<graph::Gemm>(call)) return position < 2 ? suits_blas : suits_anyone;
  return position == 0 ? is_dense : suits_anyone;
}

Program place_for_calls(Program program) {
  return rewrite(std::move(program), [](Program& next, Value value) {
    if (const auto* result = value.as<graph::Result>()) {
      return result_of(value.operands[0], result->index);
    }
    if (!is_call(value.primitive)) return next.values.add(std::move(value));
    for (std::size_t position = 0; ValueId & operand : value.operands) {
      operand = place(next, operand, demand_of(value.primitive, position++));
    }
    const ValueId id = next.values.add(value);
    for (int index = 0; has_results(value.primitive) && index < graph::BatchNorm::results;
         ++index) {
      const Value& like = next[value.operands[index == 0 ? 0 : 1]];
      next.values.add({graph::Result{index}, like.dtype, like.shape, {id}, value.operation});
    }
    return id;
  });
}

}  // namespace

Program place_operands(Program program) {
  if (has(program, graph::is_call)) program = place_for_calls(std::move(program));
  for (ValueId& output : program.outputs) output = place(program, output, suits_anyone);
  return program;
}

}  // namespace sinter::passes
