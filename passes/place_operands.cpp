#include "passes/place_operands.hpp"

#include "passes/alias.hpp"

namespace sinter::passes {
namespace {

using graph::BatchNorm;

// Returns `id` if it is an alias that `suits`, and otherwise a copy.
template <class Suits>
ValueId place(Program& program, ValueId id, Suits&& suits) {
  const Value& value = program[id];
  if (const auto found = try_alias(program, id); found && suits(*found, value)) {
    // Part of an elementwise result is cheaper to compute than the whole of it.
    const Value& base = program[found->base];
    const bool whole_anyway = !is<graph::Map, graph::Iota, graph::Gather>(base.recipe);
    if (whole_anyway || value.size() >= base.size()) return id;
  }
  return program.values.add(
      {graph::Map{graph::Op::copy}, value.dtype, value.shape, {id}, value.operation, true});
}

bool suits_anyone(const Alias& /*where*/, const Value& /*value*/) { return true; }

bool suits_blas(const Alias& where, const Value& value) {
  return as_matrices(where, value.shape).has_value();
}

bool suits_sort(const Alias& where, const Value& value) {
  return graph::is_row_major(where.layout, value.shape);
}

bool suits_cudnn(const Alias& where, const Value& value) {
  return graph::is_row_major(where.layout, value.shape) &&
         (where.layout.offset * itemsize(value.dtype)).is_multiple_of(16);
}

ValueId add_batch_norm(Program& program, Value call) {
  for (ValueId& operand : call.operands) operand = place(program, operand, suits_cudnn);
  const ValueId id = program.values.add(call);
  for (const int result : {BatchNorm::y, BatchNorm::mean, BatchNorm::inv_std}) {
    const Value& like = program[call.operands[result == BatchNorm::y ? 0 : 1]];
    program.values.add({graph::Result{result}, like.dtype, like.shape, {id}, call.operation});
  }
  return id;
}

Program place_for_calls(Program program) {
  return rewrite(std::move(program), [](Program& next, Value value) {
    if (is<BatchNorm>(value.recipe)) return add_batch_norm(next, std::move(value));
    if (const auto* result = value.as<graph::Result>()) {
      return result_of(value.operands[0], result->index);
    }
    if (is<graph::Gemm>(value.recipe)) {
      for (ValueId& operand : value.operands) operand = place(next, operand, suits_blas);
    }
    if (is<graph::Sort>(value.recipe))
      value.operands[0] = place(next, value.operands[0], suits_sort);
    return next.values.add(std::move(value));
  });
}

}  // namespace

Program place_operands(Program program) {
  if (has(program, graph::is_call)) program = place_for_calls(std::move(program));
  for (ValueId& output : program.outputs) output = place(program, output, suits_anyone);
  return program;
}

}  // namespace sinter::passes
