#include "calls/gemm/split_gates.hpp"

#include <algorithm>
#include <map>

#include "calls/gemm/call.hpp"
#include "graph/view.hpp"
#include "passes/ir/loop.hpp"

namespace sinter::calls {
namespace {

using passes::PerValue;
using passes::Program;
using passes::Value;

constexpr std::size_t most_gates = 4;  // As in an LSTM.
constexpr std::size_t longest_chain = 16;

std::int64_t columns_of(const Value& value) {
  return value.shape.empty() ? 1 : value.shape.end()[-1];
}

bool is_one_row(const Value& value) { return value.size() == columns_of(value); }

// Where a view of a row starts, if it takes neighbouring elements.
std::optional<graph::SymInt> start_in_row(const Value& value) {
  const auto* view = value.as<graph::View>();
  if (!view || view->picks.empty() || !is_one_row(value)) return std::nullopt;
  const graph::View::Pick& pick = view->picks.back();
  return pick.step == 1 ? std::optional(pick.start) : std::nullopt;
}

class GateFinder {
 public:
  explicit GateFinder(const Program& program)
      : program_(program), uses_(count_uses(program)), users_(program.values.size()) {
    for (const ValueId id : program.values.ids()) {
      for (const ValueId operand : program[id].operands) users_[operand].push_back(id);
    }
  }

  // The parts of such products, and the values from each product to its parts.
  PerValue<bool> run() const {
    PerValue<bool> found(program_.values.size());
    for (const ValueId id : program_.values.ids()) {
      if (!call_as<Gemm>(program_[id].primitive) || !is_one_row(program_[id])) continue;
      std::vector<ValueId> chain{id};
      while (chain.size() < longest_chain && uses_[chain.back()] == 1 &&
             !users_[chain.back()].empty() &&
             keeps_row(users_[chain.back()][0], program_[id].size()))
        chain.push_back(users_[chain.back()][0]);
      const auto is_held = [&](ValueId any) { return program_[any].held_as.has_value(); };
      if (std::ranges::any_of(chain, is_held) || !is_cut_into_gates(chain.back())) continue;
      for (const ValueId any : chain) found[any] = true;
    }
    return found;
  }

 private:
  bool keeps_row(ValueId id, std::int64_t length) const {
    const Value& value = program_[id];
    return is_one_row(value) && value.size() == length &&
           (is<graph::Map, graph::Reshape>(value.primitive) || start_in_row(value));
  }

  bool is_cut_into_gates(ValueId whole) const {
    const std::vector<ValueId>& parts = users_[whole];
    if (parts.size() < 2 || parts.size() > most_gates || uses_[whole] != std::ssize(parts) ||
        program_.lengths.any_varies(program_[whole].shape))
      return false;
    std::map<ValueId, std::size_t> reached;  // By so many of the parts.
    for (const ValueId part : parts) {
      const Value& value = program_[part];
      if (!start_in_row(value) || value.size() * std::ssize(parts) != program_[whole].size())
        return false;
      for (const ValueId map : maps_after(part)) ++reached[map];
    }
    return std::ranges::count(reached | std::views::values, parts.size()) > 0;
  }

  std::set<ValueId> maps_after(ValueId start) const {
    constexpr std::size_t farthest = 128;
    std::set<ValueId> seen{start};
    for (auto next = seen.begin(); next != seen.end() && seen.size() < farthest; ++next) {
      for (const ValueId user : users_[*next]) {
        if (is<graph::Map>(program_[user].primitive)) seen.insert(user);
      }
    }
    return seen;
  }

  const Program& program_;
  PerValue<int> uses_;
  PerValue<std::vector<ValueId>> users_;
};

// Adds `count` columns of a value. One that `is_split` is computed for those alone.
ValueId add_columns(Program& program, ValueId id, graph::SymInt start, std::int64_t count,
                    const std::set<ValueId>& is_split) {
  Value part = program[id];
  if (columns_of(part) == 1) return id;
  if (is_split.contains(id)) {
    // The first operand of a product is the vector.
    for (ValueId& operand : std::span(part.operands).subspan(is_call(part.primitive) ? 1 : 0))
      operand = add_columns(program, operand, start, count, is_split);
  } else {
    graph::View view = graph::identity_view(part.shape);
    view.picks.back().start = start;
    part = {std::move(view), part.dtype, part.shape, {id}, part.operation};
  }
  part.shape[part.shape.size() - 1] = count;
  return program.values.add(std::move(part));
}

}  // namespace

Program split_gates(Program program, const Options& /*options*/, const passes::Hardware& hardware,
                    std::set<std::string>& /*remarks*/) {
  if (!hardware.is_gpu()) return program;
  const PerValue<bool> found = GateFinder(program).run();
  if (std::ranges::count(found, true) == 0) return program;
  std::set<ValueId> is_split;
  return dce(rewrite(std::move(program), [&](Program& next, Value value, ValueId old) {
    if (found[old]) return *is_split.insert(next.values.add(std::move(value))).first;
    if (value.operands.empty() || !is_split.contains(value.operands[0]))
      return next.values.add(std::move(value));
    const ValueId part =
        add_columns(next, value.operands[0], start_in_row(value).value(), value.size(), is_split);
    return next.values.add({graph::Reshape{}, value.dtype, value.shape, {part}, value.operation});
  }));
}

}  // namespace sinter::calls
