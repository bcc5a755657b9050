// The graph as the passes see it: a flat list, free of nodes, locks and memory.
#pragma once

#include <cstdint>
#include <vector>

#include "graph/recipe.hpp"
#include "passes/reason.hpp"
#include "passes/table.hpp"

namespace sinter::passes {

using graph::is;

enum class ValueId : std::uint32_t {};
enum class InputId : std::uint32_t {};

/// A buffer that exists before the plan runs.
struct Input {
  std::int64_t bytes = 0;
  bool expendable = false;  ///< Nothing will read it after this plan, which may overwrite it.

  friend bool operator==(const Input&, const Input&) = default;
};

struct Value {
  graph::Recipe recipe;
  DType dtype;
  Shape shape;
  std::vector<ValueId> operands = {};
  const char* operation = "";   ///< The public function that made it.
  bool ends_operation = false;  ///< It is that function's result rather than a step on the way.
  InputId input = {};           ///< The buffer of a `Stored` value.
  bool in_place = false;        ///< A write that changes its first operand's memory.
  std::optional<graph::Layout> layout = {};  ///< Of a write in place.
  Reason pinned = Reason::none;  ///< Why it must go through memory, whatever that costs.
  CopyReason whole_copy = CopyReason::none;  ///< Why a write copies a whole array here.
  bool survives = false;  ///< A reduction that stays pending, so a later plan may redo it.

  std::int64_t size() const { return graph::element_count(shape); }
  std::int64_t bytes() const { return size() * itemsize(dtype); }
  template <class Kind>
  const Kind* as() const {
    return std::get_if<Kind>(&recipe);
  }

  friend bool operator==(const Value&, const Value&) = default;
};

/// Whether `value` is the elementwise `op` of its operands.
inline bool applies(const Value& value, graph::Op op) {
  const auto* map = value.as<graph::Map>();
  return map && map->op == op;
}

/// Equal for values with the same recipe, dtype, shape, operands and buffer.
std::size_t hash(const Value& value);

struct Program {
  Table<ValueId, Value> values;  ///< Operands come before their users.
  Table<InputId, Input> inputs;
  std::vector<ValueId> outputs;

  const Value& operator[](ValueId id) const { return values[id]; }

  friend bool operator==(const Program&, const Program&) = default;
};

/// Something about each value of a program.
template <class T>
using PerValue = Table<ValueId, T>;

/// Rebuilds `program` value by value. `replace(next, value)` is given a value whose operands are
/// already in `next`, adds what it likes there, and returns the id that stands for the value.
template <class Replace>
Program rewrite(Program program, Replace&& replace) {
  Program next{.values = {}, .inputs = std::move(program.inputs), .outputs = program.outputs};
  next.values.reserve(program.values.size());
  PerValue<ValueId> renamed(program.values.size());
  for (const ValueId id : program.values.ids()) {
    Value& value = program.values[id];
    for (ValueId& operand : value.operands) operand = renamed[operand];
    const bool ends_operation = value.ends_operation;
    const bool survives = value.survives;
    renamed[id] = replace(next, std::move(value));
    next.values[renamed[id]].ends_operation |= ends_operation;
    next.values[renamed[id]].survives |= survives;
  }
  for (ValueId& output : next.outputs) output = renamed[output];
  return next;
}

/// The values in `order`, which lists operands before their users, and no others.
Program reorder(Program program, const std::vector<ValueId>& order);

/// Drops the values that no output needs.
Program prune(Program program);

}  // namespace sinter::passes
