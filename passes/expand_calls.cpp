#include "passes/expand_calls.hpp"

#include <array>
#include <limits>
#include <map>

#include "graph/ops/batch_norm.hpp"
#include "passes/capture.hpp"

namespace sinter::passes {
namespace {

using graph::Access;

bool cudnn_accepts(const Value& call, const Hardware& hardware) {
  const std::size_t axis = call.as<graph::BatchNorm>()->axis;
  const std::int64_t outer = graph::element_count(call.shape, (1ULL << axis) - 1);
  const std::int64_t channels = call.shape[axis];
  // Descriptors count in 32 bits, and the kernels put the batch and channels on short grid axes.
  constexpr std::int64_t grid_axis = 65535;
  return call.size() <= std::numeric_limits<std::int32_t>::max() && outer <= grid_axis &&
         channels <= grid_axis && call.size() > channels && call.dtype != bfloat16 &&
         hardware.has_cudnn();
}

// Runs the decomposition on stand-ins for the operands, and splices in the graph that it builds.
std::vector<ValueId> add_decomposition(Program& program, const Value& call) {
  std::map<const graph::Node*, ValueId> stand_ins;
  const auto stand_in = [&](std::size_t operand) {
    const ValueId id = call.operands[operand];
    Array array = graph::make_stored(nullptr, program[id].dtype, program[id].shape, Device::cpu());
    stand_ins[Access::node(array).get()] = id;
    return array;
  };
  const auto [y, mean, inv_std] =
      graph::decompose(*call.as<graph::BatchNorm>(), stand_in(0), stand_in(1), stand_in(2));
  Capture parts = capture(Walk(std::array{y, mean, inv_std}));

  PerValue<ValueId> renamed;
  for (const ValueId id : parts.program.values.ids()) {
    Value& value = parts.program.values[id];
    for (ValueId& operand : value.operands) operand = renamed[operand];
    value.operation = call.operation;
    value.ends_operation = false;
    const auto original = stand_ins.find(parts.nodes[id]);
    renamed.add(original != stand_ins.end() ? original->second
                                            : program.values.add(std::move(value)));
  }
  for (ValueId& result : parts.program.outputs) result = renamed[result];
  return parts.program.outputs;
}

// Casts beneath any views, so that a broadcast or transposed matrix stays one.
ValueId add_widened(Program& program, ValueId id) {
  Value wide = program[id];
  const bool is_plain_view =
      is<graph::View>(wide.recipe) && program[wide.operands[0]].size() <= wide.size();
  const ValueId source = is_plain_view ? wide.operands[0] : id;
  const ValueId cast = program.values.add(
      {graph::Map{graph::Op::cast}, float32, program[source].shape, {source}, wide.operation});
  if (!is_plain_view) return cast;
  return program.values.add({wide.recipe, float32, wide.shape, {cast}, wide.operation});
}

// OpenBLAS has no half types.
ValueId add_widened_gemm(Program& program, Value gemm) {
  Value narrow{graph::Map{graph::Op::cast}, gemm.dtype, gemm.shape, {}, gemm.operation};
  for (ValueId& operand : gemm.operands) operand = add_widened(program, operand);
  gemm.dtype = float32;
  narrow.operands = {program.values.add(std::move(gemm))};
  return program.values.add(std::move(narrow));
}

}  // namespace

Program expand_calls(Program program, const Options& options, const Hardware& hardware) {
  if (!has(program, graph::is_call)) return program;
  // A decomposed call stays, for its results to name, until pruning removes it.
  std::map<ValueId, std::vector<ValueId>> decomposed;
  return rewrite(std::move(program), [&](Program& next, Value value) {
    if (is<graph::Gemm>(value.recipe) && graph::is_half(value.dtype) && !hardware.is_gpu()) {
      return add_widened_gemm(next, std::move(value));
    }
    if (const auto* result = value.as<graph::Result>()) {
      const auto parts = decomposed.find(value.operands[0]);
      if (parts != decomposed.end()) return parts->second[static_cast<std::size_t>(result->index)];
    }
    if (is<graph::BatchNorm>(value.recipe) &&
        (options.decompose_batch_norm || !cudnn_accepts(value, hardware))) {
      const ValueId id = next.values.add(value);
      decomposed[id] = add_decomposition(next, value);
      return id;
    }
    return next.values.add(std::move(value));
  });
}

}  // namespace sinter::passes
