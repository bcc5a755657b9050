#include "passes/rewrite/expand_calls.hpp"

#include <algorithm>
#include <limits>
#include <map>

#include "graph/decompose.hpp"
#include "passes/capture/capture.hpp"
#include "passes/ir/libraries.hpp"

namespace sinter::passes {
namespace {

using graph::Access;

// Casts beneath any views, so that a broadcast or transposed matrix stays one.
ValueId add_widened(Program& program, ValueId id) {
  Value wide = program[id];
  const bool is_plain_view =
      is<graph::View>(wide.primitive) && program[wide.operands[0]].size() <= wide.size();
  const ValueId source = is_plain_view ? wide.operands[0] : id;
  const ValueId cast = program.values.add(
      {graph::Map{graph::Op::cast}, float32, program[source].shape, {source}, wide.operation});
  if (!is_plain_view) return cast;
  return program.values.add({wide.primitive, float32, wide.shape, {cast}, wide.operation});
}

// OpenBLAS has no half types.
ValueId add_widened_product(Program& program, Value product) {
  Value narrow{graph::Map{graph::Op::cast}, product.dtype, product.shape, {}, product.operation};
  for (ValueId& operand : product.operands) operand = add_widened(program, operand);
  product.dtype = float32;
  narrow.operands = {program.values.add(std::move(product))};
  return program.values.add(std::move(narrow));
}

// From here on, every operand of a call is an array in memory.
void move_numbers_to_epilogue(const Program& program, Value& list) {
  const std::size_t arrays = list.operands.size() - 2;
  list.epilogue = std::make_shared<Epilogue>(Epilogue{number_in(program[list.operands[arrays]]),
                                                      number_in(program[list.operands[arrays + 1]]),
                                                      list.as<graph::GemmList>()->adds});
  list.operands.resize(arrays);
}

// How far beyond an image a window's coordinates go.
std::int64_t overhang(const graph::Sliding& sliding) {
  std::int64_t most = 0;
  for (const auto& slide : sliding.slides)
    most = std::max(most, 2 * slide.padding + slide.stride + slide.window * slide.dilation);
  return most;
}

// cuDNN counts elements and coordinates in 32 bits, and can overflow without a word.
bool is_within_limits(const Layer& layer) {
  const std::int64_t margin =
      std::visit(graph::Overloaded{[](const graph::BatchNorm&) { return std::int64_t{0}; },
                                   [](const auto& call) { return overhang(call.sliding); }},
                 layer.call);
  const auto fits = [&](const Shape& shape) {
    return graph::element_count(shape) + margin <= std::numeric_limits<std::int32_t>::max();
  };
  const auto* norm = std::get_if<graph::BatchNorm>(&layer.call);
  const bool lacks_spread =
      norm && has_results(*norm) && graph::element_count(layer.result) == layer.result[norm->axis];
  return fits(layer.result) && std::ranges::all_of(layer.operands, fits) && !lacks_spread;
}

class Expander {
 public:
  Expander(const Options& options, const Hardware& hardware, std::set<std::string>& remarks)
      : options_(options), hardware_(hardware), remarks_(remarks) {}

  ValueId add(Program& program, Value value) {
    if (const auto* result = value.as<graph::Result>()) {
      const auto parts = decomposed_.find(value.operands[0]);
      if (parts != decomposed_.end()) return parts->second[static_cast<std::size_t>(result->index)];
    }
    if (is<graph::GemmList>(value.primitive)) move_numbers_to_epilogue(program, value);
    if (is<graph::Gemm, graph::GemmList>(value.primitive) && !hardware_.is_gpu() &&
        graph::is_half(program[value.operands[0]].dtype)) {
      return add_widened_product(program, std::move(value));
    }
    if (!must_decompose(program, value)) return program.values.add(std::move(value));
    std::vector<ValueId> parts = add_decomposition(program, value);
    if (!has_results(value.primitive)) return parts[0];
    // The call stays, for its results to name, until pruning removes it.
    return decomposed_.emplace(program.values.add(std::move(value)), std::move(parts)).first->first;
  }

 private:
  bool must_decompose(const Program& program, const Value& value) {
    if (is<graph::Kron>(value.primitive)) return !hardware_.is_gpu();
    if (!graph::is_layer(value.primitive)) return false;
    const char* reason = objection_to_cudnn(layer_of(program, value));
    if (!reason) return false;
    remarks_.insert(fmt::format("{} giving {} {} is decomposed into ordinary operations because {}",
                                graph::name(value.primitive), value.dtype, value.shape, reason));
    return true;
  }

  const char* objection_to_cudnn(const Layer& layer) const {
    if (options_.decompose_batch_norm && std::holds_alternative<graph::BatchNorm>(layer.call)) {
      return "the options ask for that";
    }
    if (!hardware_.is_gpu()) return "the device is the CPU";
    if (!hardware_.libraries || !hardware_.libraries->has_cudnn()) return "cuDNN is absent";
    const auto* pooling = std::get_if<graph::Pooling>(&layer.call);
    // Forward it is also the slower, so there `fast_math` would gain nothing.
    if (pooling && pooling->kind == graph::Pooling::Kind::max &&
        !(pooling->backward && options_.fast_math)) {
      return "cuDNN overlooks a maximum of -infinity";
    }
    const bool is_taken =
        is_within_limits(layer) && hardware_.libraries->workspace_for(layer, options_.fast_math);
    return is_taken ? nullptr : "cuDNN declines it";
  }

  // Runs the decomposition on stand-ins for the operands, and splices in the graph that it builds.
  std::vector<ValueId> add_decomposition(Program& program, const Value& call) {
    const graph::ApiScope scope(call.operation);
    std::vector<Array> operands;
    std::map<const graph::Node*, ValueId> stand_ins;
    for (const ValueId id : call.operands) {
      operands.push_back(
          graph::make_stored(nullptr, program[id].dtype, program[id].shape, Device::cpu()));
      stand_ins[Access::node(operands.back()).get()] = id;
    }
    const auto decomposition = [&](const auto& kind) {
      return decompose(kind, call.shape, operands);
    };
    const std::vector<Array> results =
        is<graph::Kron>(call.primitive) ? decomposition(graph::Kron{})
                                        : std::visit(decomposition, layer_of(program, call).call);
    Capture parts = capture(Walk(results));

    PerValue<ValueId> renamed;
    for (const ValueId id : parts.program.values.ids()) {
      Value& value = parts.program.values[id];
      for (ValueId& operand : value.operands) operand = renamed[operand];
      value.operation = call.operation;
      value.ends_operation = false;
      const auto original = stand_ins.find(parts.nodes[id]);
      renamed.add(original != stand_ins.end() ? original->second : add(program, std::move(value)));
    }
    for (ValueId& result : parts.program.outputs) result = renamed[result];
    return parts.program.outputs;
  }

  const Options& options_;
  const Hardware& hardware_;
  std::set<std::string>& remarks_;
  std::map<ValueId, std::vector<ValueId>> decomposed_;
};

}  // namespace

Program expand_calls(Program program, const Options& options, const Hardware& hardware,
                     std::set<std::string>& remarks) {
  if (!has(program, graph::is_call)) return program;
  Expander expander(options, hardware, remarks);
  return rewrite(std::move(program),
                 [&](Program& next, Value value) { return expander.add(next, std::move(value)); });
}

}  // namespace sinter::passes
