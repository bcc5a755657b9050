#include "calls/batch_norm/move_channels.hpp"

#include <algorithm>
#include <map>
#include <numeric>

#include "calls/batch_norm/call.hpp"
#include "graph/view.hpp"

namespace sinter::calls {
namespace {

using passes::PerValue;
using passes::Program;
using passes::Value;

// The view of a value that has its axis `from` at `to`.
Value with_axis_moved(const Program& program, ValueId id, std::size_t from, std::size_t to) {
  const Value& value = program[id];
  std::vector<std::size_t> order(value.shape.size());
  std::iota(order.begin(), order.end(), std::size_t{0});
  std::erase(order, from);
  order.insert(order.begin() + static_cast<std::ptrdiff_t>(to), from);
  const auto [view, shape] = graph::transposed(value.shape, order);
  return {view, value.dtype, shape, {id}, value.operation};
}

bool is_normalised_array(const Value& value) {
  const auto* result = value.as<graph::Result>();
  return result && result->index == 0;
}

// The batch-norms in training that cuDNN is slow over, and whose `y` need not be stored.
PerValue<bool> find_slow_norms(const Program& program) {
  PerValue<bool> is_slow(program.values.size());
  const auto note_stored = [&](ValueId id) {
    if (is_normalised_array(program[id])) is_slow[program[id].operands[0]] = false;
  };
  for (const ValueId id : program.values.ids()) {
    const Value& value = program[id];
    const auto* norm = graph::call_as<BatchNorm>(value.primitive);
    is_slow[id] =
        norm && norm->pass == BatchNorm::Pass::training && norm->is_slow_on_cudnn(value.shape);
    if (value.held_as) note_stored(id);
    if (!is<graph::Map>(value.primitive)) std::ranges::for_each(value.operands, note_stored);
  }
  std::ranges::for_each(program.outputs, note_stored);
  return is_slow;
}

// Adds the view that the new call reads.
Value with_channels_last(Program& program, Value call) {
  BatchNorm norm = *graph::call_as<BatchNorm>(call.primitive);
  const std::size_t first = std::exchange(norm.axis, call.shape.size() - 1);
  call.operands[0] =
      program.values.add(with_axis_moved(program, call.operands[0], first, norm.axis));
  auto& invoke = std::get<graph::Invoke>(call.primitive);
  invoke.call = std::make_shared<BatchNorm>(norm);
  invoke.several[0].shape = call.shape = program[call.operands[0]].shape;
  return call;
}

}  // namespace

Program move_channels_last(Program program, const Options& options,
                           const passes::Hardware& hardware, std::set<std::string>& remarks) {
  if (!hardware.is_gpu() || program.memory == passes::Memory::scarce) return program;
  const PerValue<bool> is_slow = find_slow_norms(program);
  if (std::ranges::count(is_slow, true) == 0) return program;
  std::map<ValueId, std::size_t> first_axes;  // Of the calls that have changed.
  return dce(rewrite(std::move(program), [&](Program& next, Value value, ValueId old) {
    if (is_slow[old]) {
      Value moved = with_channels_last(next, value);
      const auto id = ValueId(next.values.size());
      if (std::holds_alternative<Needs>(
              batch_norm_on_cudnn.accept({next, moved, id, options, hardware}))) {
        first_axes[id] = graph::call_as<BatchNorm>(value.primitive)->axis;
        remarks.insert(
            fmt::format("batch_norm of {} has its channels moved last for cuDNN; "
                        "decompose_batch_norm would be quicker",
                        value.shape));
        return next.values.add(std::move(moved));
      }
    }
    if (!is_normalised_array(value) || !first_axes.contains(value.operands[0]))
      return next.values.add(std::move(value));
    const ValueId call = value.operands[0];
    value.shape = next[call].shape;
    const ValueId y = next.values.add(std::move(value));
    return next.values.add(with_axis_moved(next, y, next[y].shape.size() - 1, first_axes.at(call)));
  }));
}

}  // namespace sinter::calls
