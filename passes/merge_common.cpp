#include "passes/merge_common.hpp"

#include <unordered_map>

#include <boost/container_hash/hash.hpp>

namespace sinter::passes {
namespace {

// Constants are never merged themselves, since that would tie the plan to their being equal and
// gain nothing. They count as the same operand when their users are compared.
bool same_operand(const Program& program, ValueId a, ValueId b) {
  const Value& x = program[a];
  const Value& y = program[b];
  return a == b || (is<graph::Constant>(x.recipe) && x.recipe == y.recipe && x.dtype == y.dtype &&
                    x.variable.has_value() == y.variable.has_value());
}

bool same(const Program& program, const Value& a, const Value& b) {
  return a.dtype == b.dtype && a.shape == b.shape && a.input == b.input &&
         std::ranges::equal(a.operands, b.operands,
                            [&](ValueId x, ValueId y) { return same_operand(program, x, y); }) &&
         a.recipe == b.recipe;
}

std::size_t hash(const Program& program, const Value& value) {
  std::size_t seed = boost::hash_range(value.shape.begin(), value.shape.end());
  const auto mix = [&](const auto&... parts) { (boost::hash_combine(seed, parts), ...); };
  mix(value.recipe.index(), value.dtype, value.input);
  for (const ValueId operand : value.operands) {
    const auto* constant = program[operand].as<graph::Constant>();
    constant ? mix(constant->value.bits) : mix(operand);
  }
  if (const auto* stored = value.as<graph::Stored>()) mix(stored->layout.offset.planned());
  if (const auto* map = value.as<graph::Map>()) mix(map->op);
  if (const graph::View* view = graph::view_in(value.recipe)) {
    for (const auto& pick : view->picks) mix(pick.start.planned(), pick.step, pick.axis);
  }
  return seed;
}

void assume_same_numbers(const Program& program, const Value& a, const Value& b) {
  for (std::size_t position = 0; position < a.operands.size(); ++position) {
    const std::optional<NumberId> x = program[a.operands[position]].variable;
    const std::optional<NumberId> y = program[b.operands[position]].variable;
    if (x != y) program.assumptions->assume_equal(x.value(), y.value());
  }
}

}  // namespace

Program merge_common(Program program) {
  std::unordered_multimap<std::size_t, ValueId> seen(program.values.size());
  replace_values(program, [&](ValueId id) {
    const Value& value = program[id];
    if (is<graph::Constant>(value.recipe)) return id;
    const std::size_t key = hash(program, value);
    for (auto [entry, end] = seen.equal_range(key); entry != end; ++entry) {
      if (!same(program, program[entry->second], value)) continue;
      assume_same_numbers(program, program[entry->second], value);
      return entry->second;
    }
    return seen.emplace(key, id)->second;
  });
  return prune(std::move(program));
}

}  // namespace sinter::passes
