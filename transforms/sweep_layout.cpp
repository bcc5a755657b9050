#include "transforms/sweep_layout.hpp"

#include <algorithm>

namespace sinter::transforms {
namespace {

using passes::is;
using passes::Program;
using passes::Value;
using passes::ValueId;

graph::Picks* picks_in(Value& value) {
  if (auto* gather = std::get_if<graph::Gather>(&value.primitive)) return &gather->picks;
  auto* scatter = std::get_if<graph::Scatter>(&value.primitive);
  return scatter ? &scatter->picks : nullptr;
}

// Whether a gather or scatter takes a single place along the last axis, and indexes no other.
bool sweeps(const Program& body, const Value& value, const graph::Picks& picks) {
  const ValueId index = value.operands[is<graph::Gather>(value.primitive) ? 1 : 2];
  return picks.indexed == std::vector{picks.view.picks.size() - 1} && body[index].size() == 1;
}

template <class Range>
void move_last_first(Range& range) {
  std::rotate(range.begin(), range.end() - 1, range.end());
}

}  // namespace

bool move_swept_axis_first(Program& body, passes::InputId input, std::int64_t steps) {
  constexpr std::int64_t many_lines = 1024;
  passes::PerValue<bool> is_version(body.values.size());  // The input, or a write to one.
  std::vector<ValueId> versions, pickers;
  bool is_swept = false;
  for (const ValueId id : body.values.ids()) {
    Value& value = body.values[id];
    const auto uses =
        std::ranges::count_if(value.operands, [&](ValueId any) { return bool(is_version[any]); });
    if (uses > 0) {
      const graph::Picks* picks = picks_in(value);
      if (uses > 1 || !is_version[value.operands[0]] || !graph::view_in(value.primitive) ||
          (picks && !sweeps(body, value, *picks))) {
        return false;
      }
      is_swept = is_swept || picks;
      pickers.push_back(id);
    }
    is_version[id] = uses > 0 ? graph::is_write(value.primitive)
                              : is<graph::Stored>(value.primitive) && value.input == input;
    if (is_version[id]) versions.push_back(id);
  }
  for (std::size_t state = 0; state < body.outputs.size(); ++state) {
    if (is_version[body.outputs[state]] != (state == number(input))) return false;
  }
  if (!is_swept) return false;
  const std::int64_t length = body[versions[0]].shape.end()[-1];
  if (body[versions[0]].size() / length < many_lines || steps < length / 4) return false;

  for (const ValueId id : pickers) {
    move_last_first(graph::view_in(body.values[id].primitive)->picks);
    if (graph::Picks* picks = picks_in(body.values[id])) picks->indexed = {0};
  }
  for (const ValueId id : versions) {
    std::vector<std::int64_t> extents(body[id].shape.begin(), body[id].shape.end());
    move_last_first(extents);
    body.values[id].shape = extents;
  }
  Value& first = body.values[versions[0]];
  first.primitive = graph::Stored{{0, graph::row_major_strides(first.shape)}};
  return true;
}

}  // namespace sinter::transforms
