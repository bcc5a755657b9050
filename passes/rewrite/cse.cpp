#include "passes/rewrite/cse.hpp"

#include <algorithm>
#include <unordered_map>

#include <boost/container_hash/hash.hpp>

#include "passes/ir/routine.hpp"

namespace sinter::passes {
namespace {

// Constants are never merged themselves, since that would tie the plan to their being equal and
// gain nothing. They count as the same operand when their users are compared.
bool same_operand(const Program& program, ValueId a, ValueId b) {
  const Value& x = program[a];
  const Value& y = program[b];
  return a == b || (is<graph::Constant>(x.primitive) && x.primitive == y.primitive &&
                    x.dtype == y.dtype && x.variable.has_value() == y.variable.has_value());
}

bool same(const Program& program, const Value& a, const Value& b) {
  return a.dtype == b.dtype && a.shape == b.shape && a.input == b.input &&
         a.is_unguarded == b.is_unguarded && (!a.routing || a.routing->numbers.empty()) &&
         std::ranges::equal(a.operands, b.operands,
                            [&](ValueId x, ValueId y) { return same_operand(program, x, y); }) &&
         a.primitive == b.primitive;
}

// Values of one family differ only in their numbers and offsets.
struct Hashes {
  std::size_t family;
  std::size_t own;
};

Hashes hash(const Program& program, const Value& value) {
  std::size_t family = boost::hash_range(value.shape.begin(), value.shape.end());
  std::size_t own = 0;
  const auto mix = [&](const auto&... parts) { (boost::hash_combine(family, parts), ...); };
  mix(value.primitive.index(), value.dtype, value.input);
  for (const ValueId operand : value.operands) {
    const auto* constant = program[operand].as<graph::Constant>();
    mix(constant ? 0 : number(operand) + 1);
    if (constant) boost::hash_combine(own, constant->value.bits);
  }
  for_each_offset(value.primitive,
                  [&](graph::SymInt any) { boost::hash_combine(own, any.planned()); });
  if (const auto* result = value.as<graph::Result>()) mix(result->index);
  if (const auto* map = value.as<graph::Map>()) mix(map->op, map->custom);
  if (const graph::View* view = graph::view_in(value.primitive)) {
    for (const graph::View::Pick& pick : view->picks) mix(pick.step, pick.axis);
  }
  boost::hash_combine(own, family);
  return {family, own};
}

graph::VariableList variables_of(const Program& program, const Value& value) {
  graph::VariableList list;
  for (const ValueId operand : value.operands) {
    if (const auto variable = program[operand].variable) list.emplace_back(*variable);
  }
  for_each_offset(value.primitive, [&](graph::SymInt offset) { list.emplace_back(offset); });
  return list;
}

// Left unmerged, equal values would still be right. But a reduction might then round otherwise
// than under their own plan, and so a result would depend on what ran before.
void assume_families_stay_apart(const Program& program,
                                std::vector<std::pair<std::size_t, ValueId>> kept) {
  std::ranges::sort(kept);
  for (auto first = kept.begin(), end = first; first != kept.end(); first = end) {
    end =
        std::find_if(first, kept.end(), [&](const auto& any) { return any.first != first->first; });
    if (end - first == 1) continue;
    std::vector<graph::VariableList> lists;
    std::transform(first, end, std::back_inserter(lists),
                   [&](const auto& any) { return variables_of(program, program[any.second]); });
    if (!lists[0].empty()) program.guards->assume_distinct(std::move(lists));
  }
}

void assume_same_numbers(const Program& program, const Value& a, const Value& b) {
  for (std::size_t position = 0; position < a.operands.size(); ++position) {
    const std::optional<NumberId> x = program[a.operands[position]].variable;
    const std::optional<NumberId> y = program[b.operands[position]].variable;
    if (x != y) program.guards->assume_equal(x.value(), y.value());
  }
}

}  // namespace

Program cse(Program program) {
  std::unordered_multimap<std::size_t, ValueId> seen(program.values.size());
  std::vector<std::pair<std::size_t, ValueId>> kept;  // With its family.
  replace_values(program, [&](ValueId id) {
    const Value& value = program[id];
    if (is<graph::Constant, graph::Blank>(value.primitive)) return id;
    const auto [family, key] = hash(program, value);
    for (auto [entry, end] = seen.equal_range(key); entry != end; ++entry) {
      if (!same(program, program[entry->second], value)) continue;
      assume_same_numbers(program, program[entry->second], value);
      return entry->second;
    }
    kept.emplace_back(family, id);
    return seen.emplace(key, id)->second;
  });
  if (program.guards) assume_families_stay_apart(program, std::move(kept));
  return dce(std::move(program));
}

}  // namespace sinter::passes
