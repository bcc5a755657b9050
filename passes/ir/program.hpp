// The graph as the passes see it: a flat list, free of nodes, locks and memory.
#pragma once

#include <concepts>
#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "graph/buffer.hpp"
#include "graph/guards.hpp"
#include "graph/primitive.hpp"
#include "passes/ir/lengths.hpp"
#include "passes/ir/reason.hpp"
#include "passes/ir/table.hpp"

namespace sinter::passes {

using graph::is;
using graph::NumberId;

struct Routing;
struct Value;

/// A number that a step is given.
struct Number {
  graph::Literal value;
  DType dtype;
  std::optional<NumberId> variable = {};  ///< Where each run finds it, if not in `value`.
  bool negated = false;
};

enum class ValueId : std::uint32_t {};
enum class InputId : std::uint32_t {};

/// Whether there may be room to store values that nobody has asked for.
enum class Memory : std::uint8_t { ample, scarce };

/// A buffer that exists before the plan runs.
struct Input {
  std::int64_t bytes = 0;
  bool donated = false;  ///< Nothing will read it after this plan, which may overwrite it.
  graph::Owner owner = graph::Owner::sinter;
  std::shared_ptr<const Value> holder = {};  ///< A pending array that will read it later.
};

struct Value {
  graph::Primitive primitive;
  DType dtype;
  Shape shape;
  std::vector<ValueId> operands = {};
  const char* operation = "";   ///< The public function that made it.
  bool ends_operation = false;  ///< It is that function's result rather than a step on the way.
  InputId input = {};           ///< The buffer of a `Stored` value.
  bool in_place = false;        ///< A write that changes its first operand's memory.
  bool is_wall = false;         ///< An update so thin that what its part costs does not count.
  std::shared_ptr<const graph::Layout> layout = {};  ///< Of a write in place.
  Reason pinned = Reason::none;  ///< Why it must go through memory, whatever that costs.
  CopyReason whole_copy = CopyReason::none;  ///< Why a write copies a whole array here.
  bool survives = false;      ///< A reduction that stays pending, so a later plan may redo it.
  bool is_unguarded = false;  ///< A sum that may overflow on the way, as a matrix product may.
  /// Its id when it was captured, if it outlives the evaluation and may be kept.
  std::optional<ValueId> held_as = {};
  bool is_held_itself = false;            ///< And not only as an operand of a pending array.
  std::optional<NumberId> variable = {};  ///< Where each run finds the number of a `Constant`.
  std::shared_ptr<const Routing> routing = {};  ///< How a call is to run.
  std::optional<InputId> destination = {};      ///< The caller's memory, where it is stored.
  graph::Label label = {};

  std::int64_t size() const { return graph::element_count(shape); }
  std::int64_t bytes() const { return size() * itemsize(dtype); }
  template <class Kind>
  const Kind* as() const {
    return std::get_if<Kind>(&primitive);
  }
};

/// Whether `value` is the elementwise `op` of its operands.
inline bool applies(const Value& value, graph::Op op) {
  const auto* map = value.as<graph::Map>();
  return map && map->op == op;
}

/// Whether `value` is an update in place.
inline bool updates_in_place(const Value& value) {
  return value.in_place && is<graph::Update>(value.primitive);
}

/// The number of a `Constant`.
inline Number number_in(const Value& constant) {
  return {std::get<graph::Constant>(constant.primitive).value, constant.dtype, constant.variable};
}

struct Program {
  Table<ValueId, Value> values;  ///< Operands come before their users.
  Table<InputId, Input> inputs;
  std::vector<ValueId> outputs;
  std::vector<ValueId> kept = {};   ///< The `held_as` of the last outputs, which passes have added.
  graph::Guards* guards = nullptr;  ///< Null if the plan will run only once.
  Memory memory = Memory::ample;
  Lengths lengths = {};

  const Value& operator[](ValueId id) const { return values[id]; }

  /// The bytes of a value without its padding, at the lengths at hand. Only speed may rest on it.
  std::int64_t unpadded_bytes(ValueId id) const;
};

/// Something about each value of a program.
template <class T>
using PerValue = Table<ValueId, T>;

/// What a value leaves to whichever replaces it.
class Metadata {
 public:
  explicit Metadata(const Value& old)
      : ends_operation_(old.ends_operation),
        survives_(old.survives),
        is_held_itself_(old.is_held_itself),
        held_as_(old.held_as),
        label_(old.label) {}

  void pass_to(Value& heir) const {
    heir.ends_operation |= ends_operation_;
    heir.survives |= survives_;
    heir.is_held_itself |= is_held_itself_;
    if (!heir.held_as) heir.held_as = held_as_;
    if (!heir.label) heir.label = label_;
  }

 private:
  bool ends_operation_;
  bool survives_;
  bool is_held_itself_;
  std::optional<ValueId> held_as_;
  graph::Label label_;
};

/// Rebuilds `program` value by value. `replace(next, value)` is given a value whose operands are
/// already in `next`, adds what it likes there, and returns the id that stands for the value.
/// If it has a third parameter, that is the id which the value had in `program`.
template <class Replace>
Program rewrite(Program program, Replace&& replace) {
  Program next{.values = {},
               .inputs = std::move(program.inputs),
               .outputs = program.outputs,
               .kept = std::move(program.kept),
               .guards = program.guards,
               .memory = program.memory,
               .lengths = std::move(program.lengths)};
  next.values.reserve(program.values.size());
  PerValue<ValueId> renamed(program.values.size());
  for (const ValueId id : program.values.ids()) {
    Value& value = program.values[id];
    for (ValueId& operand : value.operands) operand = renamed[operand];
    const Metadata metadata(value);
    if constexpr (std::invocable<Replace, Program&, Value, ValueId>) {
      renamed[id] = replace(next, std::move(value), id);
    } else {
      renamed[id] = replace(next, std::move(value));
    }
    metadata.pass_to(next.values[renamed[id]]);
  }
  for (ValueId& output : next.outputs) output = renamed[output];
  return next;
}

/// Likewise, but in place. `replace(id)` may change that value, and returns the id that stands for
/// it. A value that is replaced stays until `dce` drops it.
template <class Replace>
void replace_values(Program& program, Replace&& replace) {
  PerValue<ValueId> renamed(program.values.size());
  for (const ValueId id : program.values.ids()) {
    Value& value = program.values[id];
    for (ValueId& operand : value.operands) operand = renamed[operand];
    renamed[id] = replace(id);
    if (renamed[id] != id) Metadata(value).pass_to(program.values[renamed[id]]);
  }
  for (ValueId& output : program.outputs) output = renamed[output];
}

/// Whether any value's primitive passes `test`.
inline bool has(const Program& program, bool (*test)(const graph::Primitive&)) {
  for (const Value& value : program.values) {
    if (test(value.primitive)) return true;
  }
  return false;
}

/// Whether a number is now as `pattern` has it. The plan is tied to the answer.
bool matches(const Program& program, const Number& number, const graph::BitPattern& pattern);

/// Marks `roots` and all that they are computed from, but looks no further than a value for which
/// `is_given` holds.
template <class IsGiven = bool (*)(ValueId)>
PerValue<bool> needed_for(
    const Program& program, std::span<const ValueId> roots,
    IsGiven is_given = [](ValueId) { return false; }) {
  PerValue<bool> needed(program.values.size());
  for (const ValueId root : roots) needed[root] = true;
  for (const ValueId id : program.values.ids_backwards()) {
    if (!needed[id] || is_given(id)) continue;
    for (const ValueId operand : program[id].operands) needed[operand] = true;
  }
  return needed;
}

/// How often each value is an operand or an output.
PerValue<int> count_uses(const Program& program);

/// The values in `order`, which lists operands before their users, and no others.
Program reorder(Program program, const std::vector<ValueId>& order);

/// Drops the values that no output needs.
Program dce(Program program);

}  // namespace sinter::passes
