#include "passes/rewrite/expand_calls.hpp"

#include <algorithm>
#include <map>
#include <stdexcept>

#include <fmt/format.h>

#include "passes/capture/capture.hpp"
#include "passes/capture/placeholders.hpp"
#include "passes/ir/capacity_clash.hpp"
#include "passes/ir/routine.hpp"
#include "passes/rewrite/fusible_calls.hpp"
#include "passes/rewrite/keep_results.hpp"

namespace sinter::passes {
namespace {

using graph::Access;
using graph::Invoke;

graph::Types types_of(const Value& call) {
  const graph::Types& several = call.as<Invoke>()->several;
  return several.empty() ? graph::Types{{call.dtype, call.shape}} : several;
}

graph::Types types_of(const std::vector<Array>& arrays) {
  graph::Types types;
  for (const Array& array : arrays) types.push_back({array.dtype(), array.shape()});
  return types;
}

ValueId add_cast(Program& program, ValueId id, DType dtype, const char* operation) {
  return program.values.add(
      {graph::Map{graph::Op::cast}, dtype, program[id].shape, {id}, operation});
}

// Casts beneath any views, so that a broadcast or transposed array stays one.
ValueId add_widened(Program& program, ValueId id) {
  const Value half = program[id];
  if (!graph::is_half(half.dtype)) return id;
  if (!is<graph::View>(half.primitive) || program[half.operands[0]].size() > half.size())
    return add_cast(program, id, float32, half.operation);
  const ValueId cast = add_cast(program, half.operands[0], float32, half.operation);
  return program.values.add({half.primitive, float32, half.shape, {cast}, half.operation});
}

// Adds the call in float32, and returns its results in the dtypes that they should have.
std::vector<ValueId> add_widened_call(Program& program, Value call) {
  const char* const operation = call.operation;
  const graph::Types narrow = types_of(call);
  for (ValueId& operand : call.operands) operand = add_widened(program, operand);
  for (graph::Type& type : std::get<Invoke>(call.primitive).several)
    type.dtype = graph::compute_dtype(type.dtype);
  call.dtype = graph::compute_dtype(call.dtype);
  call.held_as.reset();
  const ValueId id = program.values.add(std::move(call));
  if (narrow.size() == 1) return {add_cast(program, id, narrow[0].dtype, operation)};
  std::vector<ValueId> results;
  for (const auto& [dtype, shape] : narrow) {
    const ValueId wide = program.values.add(
        {graph::Result{results.size()}, graph::compute_dtype(dtype), shape, {id}, operation});
    results.push_back(add_cast(program, wide, dtype, operation));
  }
  return results;
}

bool has_half_operand(const Program& program, const Value& call) {
  return std::ranges::any_of(call.operands,
                             [&](ValueId id) { return graph::is_half(program[id].dtype); });
}

bool has_padded_operand(const Program& program, const Value& call) {
  return std::ranges::any_of(
      call.operands, [&](ValueId id) { return program.lengths.any_varies(program[id].shape); });
}

// Whether it takes a part of an axis that happens to be as long as a capacity.
bool slices_to_a_capacity(const Program& program, const Value& value) {
  const auto* view = value.as<graph::View>();
  for (std::size_t source = 0; view && source < view->picks.size(); ++source) {
    const auto& [start, step, axis] = view->picks[source];
    if (step != 0 && program.lengths.varies(value.shape[axis]) &&
        value.shape[axis] != program[value.operands[0]].shape[source])
      return true;
  }
  return false;
}

// From here on, every operand of the call is an array in memory.
void route(const Program& program, Value& call, const Routine& routine, Needs needs) {
  const std::size_t arrays = call.operands.size() - needs.numbers;
  Routing routing{&routine, std::move(needs)};
  for (const ValueId constant : std::span(call.operands).subspan(arrays))
    routing.numbers.push_back(number_in(program[constant]));
  call.operands.resize(arrays);
  call.routing = std::make_shared<Routing>(std::move(routing));
}

class Expander {
 public:
  Expander(const Options& options, const Hardware& hardware, std::set<std::string>& remarks)
      : options_(options), hardware_(hardware), remarks_(remarks) {}

  ValueId add(Program& program, Value value, const std::optional<Fusible>& fusible = {}) {
    if (const auto* result = value.as<graph::Result>()) {
      const auto parts = replaced_.find(value.operands[0]);
      if (parts != replaced_.end()) return parts->second[result->index];
    }
    if (!is_call(value.primitive) || value.routing) return program.values.add(std::move(value));
    const std::string refusals = fusible ? fusible->reason : choose_routine(program, value);
    if (value.routing &&
        !(value.routing->needs.lacks_half_types && has_half_operand(program, value)))
      return program.values.add(std::move(value));
    std::vector<ValueId> parts = value.routing ? add_widened_call(program, value)
                                               : add_decomposition(program, value, refusals);
    if (!has_results(value.primitive)) return parts[0];
    // The call stays, for its results to name, until `dce` removes it.
    return replaced_.emplace(program.values.add(std::move(value)), std::move(parts)).first->first;
  }

  // Whether a result of a decomposition costs less to compute where it is read than to store.
  bool fuses(ValueId id) const { return fusible_.contains(id); }

 private:
  // Routes the call, or else returns why its routines will not run it.
  std::string choose_routine(const Program& program, Value& value) const {
    const auto* call = call_with_routines(value.primitive);
    if (!call) return {};
    const CallSite site{program, value, ValueId(program.values.size()), options_, hardware_};
    const bool is_padded = has_padded_operand(program, value);
    std::vector<std::string> reasons;
    for (const Routine* routine : call->routines()) {
      if (!routine->runs_on(hardware_) || (is_padded && !routine->takes_varying_lengths()))
        continue;
      Verdict verdict = routine->accept(site);
      if (auto* needs = std::get_if<Needs>(&verdict)) {
        route(program, value, *routine, std::move(*needs));
        return {};
      }
      std::string& reason = std::get<Refusal>(verdict).reason;
      if (!reason.empty()) reasons.push_back(std::move(reason));
    }
    if (reasons.empty() && is_padded) return "one of its lengths varies";
    if (reasons.empty())
      return hardware_.is_gpu() ? "the device is a GPU" : "the device is the CPU";
    return fmt::to_string(fmt::join(reasons, ", and "));
  }

  // Runs the decomposition on stand-ins for the operands, and splices in the graph that it builds.
  std::vector<ValueId> add_decomposition(Program& program, const Value& call,
                                         const std::string& refusals) {
    const graph::ApiScope scope(call.operation);
    auto [operands, known] = Placeholders(program, call);
    const std::optional results = call.as<Invoke>()->call->decompose(operands);
    const std::string which =
        fmt::format("{} giving {} {}", graph::name(call.primitive), call.dtype, call.shape);
    if (!results) graph::fail<DeviceError>("{} cannot run because {}", which, refusals);
    if (types_of(*results) != types_of(call))
      throw std::logic_error(which + " is decomposed into other dtypes or shapes");
    if (!refusals.empty()) {
      remarks_.insert(
          fmt::format("{} is decomposed into ordinary operations because {}", which, refusals));
    }
    Capture parts = capture(Walk(*results));
    const bool has_calls = has(parts.program, graph::is_call);
    const CallWithRoutines* with_routines = call_with_routines(call.primitive);
    const bool is_product = with_routines && with_routines->is_product();
    const bool is_padded = has_padded_operand(program, call);

    PerValue<ValueId> renamed;
    for (const ValueId id : parts.program.values.ids()) {
      Value& value = parts.program.values[id];
      for (ValueId& operand : value.operands) operand = renamed[operand];
      if (is_padded ? slices_to_a_capacity(program, value)
                    : program.lengths.any_varies(value.shape))
        throw CapacityClash();
      value.operation = call.operation;
      value.ends_operation = false;
      value.is_unguarded = is_product && is<graph::Reduce>(value.primitive);
      const auto original = known.find(parts.nodes[id]);
      if (original == known.end() && is<graph::Stored>(value.primitive)) {
        if (value.size() > 0) throw std::logic_error(which + " is decomposed with data of its own");
        value.input = program.inputs.add({});
      }
      renamed.add(original != known.end() ? original->second : add(program, std::move(value)));
    }
    // A walk lists an array once, even if it is several of the results.
    for (const ValueId output : parts.program.outputs) known[parts.nodes[output]] = renamed[output];
    std::vector<ValueId> ids;
    for (const Array& result : *results) ids.push_back(known.at(Access::node(result).get()));
    const std::int64_t largest = std::ranges::max(operands, {}, &Array::size).size();
    for (const ValueId id : ids) {
      if (!has_calls && program[id].size() >= largest) fusible_.insert(id);
    }
    return ids;
  }

  const Options& options_;
  const Hardware& hardware_;
  std::set<std::string>& remarks_;
  std::map<ValueId, std::vector<ValueId>> replaced_;  // What stands for each result of a call.
  std::set<ValueId> fusible_;
};

// For each value, the last that it leads to by way of elementwise work that nothing else holds or
// reads. Keeping that one serves as well, and serves all the products that are summed in it.
PerValue<ValueId> find_keepers(const Program& program, const PerValue<int>& uses) {
  PerValue<ValueId> keepers;
  for (const ValueId id : program.values.ids()) keepers.add(id);
  for (const ValueId id : program.values.ids_backwards()) {
    const Value& user = program[id];
    if (!user.held_as || !is<graph::Map, graph::Reshape>(user.primitive)) continue;
    for (const ValueId operand : user.operands) {
      const Value& value = program[operand];
      if (uses[operand] == 1 && value.held_as && !value.is_held_itself &&
          user.bytes() <= value.bytes())
        keepers[operand] = keepers[id];
    }
  }
  return keepers;
}

}  // namespace

Program expand_calls(Program program, const Options& options, const Hardware& hardware,
                     std::set<std::string>& remarks) {
  if (!has(program, graph::is_call)) return program;
  Expander expander(options, hardware, remarks);
  const PerValue<int> uses = count_uses(program);
  const PerValue<std::optional<Fusible>> fusible = find_fusible_calls(program, options, hardware);
  const PerValue<ValueId> keepers = find_keepers(program, uses);
  PerValue<bool> is_kept(program.values.size());
  std::vector<ValueId> results;
  program = rewrite(std::move(program), [&](Program& next, Value value, ValueId old) {
    const bool is_read = uses[old] > 0;
    const bool is_result = comes_from_call(value.primitive);
    const ValueId id = expander.add(next, std::move(value), fusible[old]);
    const bool stays_pending =
        is_read && expander.fuses(id) && (!fusible[old] || fusible[old]->may_stay_pending);
    // A call's only result waits, since the call may yet take over what reads it.
    if (is_result && !is_call(next[id].primitive) && !stays_pending)
      is_kept[fusible[old] ? keepers[old] : old] = true;
    if (is_kept[old]) results.push_back(id);
    return id;
  });
  for (const ValueId id : results) keep(program, id);
  return program;
}

}  // namespace sinter::passes
