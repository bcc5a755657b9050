#include "passes/merge_common.hpp"

#include <unordered_map>

#include <boost/container_hash/hash.hpp>

namespace sinter::passes {
namespace {

std::size_t hash(const Value& value) {
  std::size_t seed = boost::hash_range(value.shape.begin(), value.shape.end());
  const auto mix = [&](const auto&... parts) { (boost::hash_combine(seed, parts), ...); };
  mix(value.recipe.index(), value.dtype, value.input, value.operands);
  std::visit(graph::Overloaded{
                 [&](const graph::Stored& stored) { mix(stored.layout.offset); },
                 [&](const graph::Constant& constant) { mix(constant.value.bits); },
                 [&](graph::Map map) { mix(map.op); },
                 [&](const graph::View& view) {
                   for (const auto& pick : view.picks) mix(pick.start, pick.step, pick.axis);
                 },
                 [](const auto&) {},
             },
             value.recipe);
  return seed;
}

bool same(const Value& a, const Value& b) {
  return a.operands == b.operands && a.recipe == b.recipe && a.dtype == b.dtype &&
         a.shape == b.shape && a.input == b.input;
}

}  // namespace

Program merge_common(Program program) {
  std::unordered_multimap<std::size_t, ValueId> seen(program.values.size());
  return rewrite(std::move(program), [&](Program& next, Value value) {
    const std::size_t key = hash(value);
    for (auto [entry, end] = seen.equal_range(key); entry != end; ++entry) {
      if (same(next[entry->second], value)) return entry->second;
    }
    return seen.emplace(key, next.values.add(std::move(value)))->second;
  });
}

}  // namespace sinter::passes
