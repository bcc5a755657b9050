#include "transforms/body.hpp"

#include <algorithm>

#include "backend/api/evaluator.hpp"
#include "graph/tape.hpp"
#include "passes/capture/capture.hpp"
#include "passes/ir/budget.hpp"

namespace sinter::transforms {
namespace {

using graph::Access;
using passes::InputId;
using passes::is;
using passes::PerValue;
using passes::Program;
using passes::Value;
using passes::ValueId;

// What one element costs to compute from memory, and the bytes that all of them read.
struct Effort {
  int instructions = 0;
  std::int64_t bytes = 0;
};

// Whether a value is a view that steps can fuse through. Any other is better taken once, as
// strides.
bool keeps_neighbours(const Program& program, const Value& value) {
  if (const auto* view = value.as<graph::View>()) {
    return std::ranges::all_of(view->picks,
                               [](const auto& pick) { return pick.step == 0 || pick.step == 1; });
  }
  const auto axes = [](const Shape& shape) {
    return std::ssize(shape) - std::ranges::count(shape, 1);
  };
  return is<graph::Reshape>(value.primitive) &&
         axes(value.shape) == axes(program[value.operands[0]].shape);
}

// The values that the body computes. One that no parameter changes is among them if storing it
// would spare the steps nothing, or would take far more memory than anything else in the body. One
// that a tape watches must show as a capture.
PerValue<bool> find_computed(const Program& program, const graph::Recording& recording,
                             const PerValue<bool>& is_watched) {
  constexpr int few_instructions = 16;
  std::int64_t largest = 0;
  for (const Value& value : program.values) {
    if (value.operands.empty() && !is<graph::Iota>(value.primitive))
      largest = std::max(largest, value.bytes());
  }
  PerValue<bool> is_traced, is_computed;
  PerValue<Effort> efforts;
  for (const Value& value : program.values) {
    if (graph::is_parameter(value.primitive) && !graph::is_live_parameter(value.primitive))
      graph::refuse_escaped();
    bool traced = recording.owns(value.primitive);
    Effort effort{passes::budget::instructions(program, value)};
    for (const ValueId operand : value.operands) {
      traced = traced || is_traced[operand];
      effort.instructions += efforts[operand].instructions;
      effort.bytes += efforts[operand].bytes;
    }
    effort.instructions = std::min(effort.instructions, 2 * few_instructions);
    if (graph::is_view(value.primitive)) effort.bytes = std::min(effort.bytes, value.bytes());
    const bool is_free = is<graph::Constant, graph::Iota, graph::Blank>(value.primitive) ||
                         keeps_neighbours(program, value) || value.size() == 0;
    const bool is_better_repeated =
        (is<graph::Map>(value.primitive) && effort.instructions <= few_instructions &&
         effort.bytes <= value.bytes()) ||
        (is<graph::Map, graph::View, graph::Reshape>(value.primitive) &&
         value.bytes() / 4 > largest);
    const bool computed =
        traced || ((is_free || is_better_repeated) && !is_watched[ValueId(is_computed.size())]);
    is_traced.add(traced);
    is_computed.add(computed);
    efforts.add(computed ? Effort{effort.instructions, std::min(effort.bytes, graph::max_elements)}
                         : Effort{0, value.bytes()});
  }
  return is_computed;
}

void make_input(Value& value, InputId input) {
  value.primitive = graph::Stored{{0, graph::row_major_strides(value.shape)}};
  value.operands.clear();
  value.input = input;
}

Body cut_out(const graph::Walk& walk, const graph::Recording& recording, const Arrays& parameters,
             const Arrays& results) {
  Body body;
  auto [program, nodes, held, shared] = passes::capture(walk);
  std::unordered_map<const graph::Node*, ValueId> ids;
  for (const ValueId id : nodes.ids()) ids[nodes[id]] = id;
  program.outputs.clear();
  for (const Array& result : results) program.outputs.push_back(ids.at(Access::node(result).get()));

  PerValue<bool> is_watched;
  for (const ValueId id : nodes.ids())
    is_watched.add(nodes[id] && nodes[id]->tapes &&
                   graph::is_watched(Access::wrap(share(nodes[id]))));
  const PerValue<bool> is_computed = find_computed(program, recording, is_watched);
  PerValue<bool> is_needed(program.values.size());
  for (const ValueId output : program.outputs) is_needed[output] = true;
  for (const ValueId id : program.values.ids_backwards()) {
    if (!is_needed[id] || !is_computed[id]) continue;
    for (const ValueId operand : program[id].operands) is_needed[operand] = true;
  }

  program.inputs = {};
  for (const Array& parameter : parameters) {
    const InputId input = program.inputs.add({});
    const auto found = ids.find(Access::node(parameter).get());
    if (found != ids.end()) make_input(program.values[found->second], input);
  }
  for (const ValueId id : program.values.ids()) {
    if (!is_needed[id] || is_computed[id]) continue;
    make_input(program.values[id], program.inputs.add({}));
    body.captures.push_back(Access::wrap(share(nodes[id])));
  }
  for (const ValueId id : program.values.ids()) {
    if (is_needed[id] && program[id].size() == 0)
      make_input(program.values[id], program.inputs.add({}));
  }
  body.program = dce(std::move(program));
  return body;
}

}  // namespace

Body cut_out_body(const graph::Recording& recording, const Arrays& parameters,
                  const Arrays& results) {
  for (const Array& result : results) {
    if (result.device() == recording.device()) continue;
    graph::fail<DeviceError>("the body runs on {}, but gives an array on {}", recording.device(),
                             result.device());
  }
  // A deferred array must get its node before any lock is taken.
  for (const Array& result : results) Access::node(result);
  Body body;
  backend::Evaluator::of(recording.device()).visit(results, [&](const graph::Walk& walk) {
    body = cut_out(walk, recording, parameters, results);
  });
  return body;
}

Device device_of(const Arrays& arrays, const char* caller) {
  const graph::ApiScope scope(caller);
  const Array* first = nullptr;
  for (const Array& array : arrays) {
    if (array.size() == 0) continue;
    if (first) graph::require_same_device(*first, array);
    first = &array;
  }
  return first ? first->device() : default_device();
}

bool are_one(const Array& a, const Array& b) {
  return Access::node(a).get() == Access::node(b).get();
}

Arrays parameters_like(const graph::Recording& recording, const Arrays& arrays) {
  Arrays parameters;
  for (const Array& array : arrays)
    parameters.push_back(array.size() == 0 ? array
                                           : recording.parameter(array.dtype(), array.shape()));
  return parameters;
}

}  // namespace sinter::transforms
