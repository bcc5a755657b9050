#include "passes/merge_common.hpp"

#include <unordered_map>

namespace sinter::passes {
namespace {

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
