#include "backend/runtime/plan_cache.hpp"

#include <algorithm>
#include <cstring>

namespace sinter::backend {
namespace {

// Plans of one structure differ in what they assume, and a search tries each.
constexpr std::size_t most_of_one_structure = 32;
constexpr std::size_t least_nodes_counted = 16;  // For what even a small plan holds.

}  // namespace

bool PlanCache::InAnyOrder::operator()(Structure a, Structure b) const {
  if (a.size() != b.size()) return a.size() < b.size();
  return std::memcmp(a.data(), b.data(), a.size_bytes()) < 0;
}

// Trying the oldest first means that a graph keeps the plan that it had.
const PreparedPlan* PlanCache::find(const PlanKey& key) {
  const Structure structure = key.structure();
  for (auto found = by_structure_.lower_bound(structure);
       found != by_structure_.end() && std::ranges::equal(found->first, structure); ++found) {
    Entry& entry = *found->second;
    if (!entry.plan->executable.accepts(key.variables())) continue;
    entry.last_use = ++uses_;
    by_age_.splice(by_age_.end(), by_age_, found->second);
    return entry.plan.get();
  }
  return nullptr;
}

void PlanCache::add(const PlanKey& key, std::size_t nodes,
                    std::shared_ptr<const PreparedPlan> plan) {
  const Structure structure = key.structure();
  const auto least_recent = [&](Structure like) {
    const auto [first, end] = by_structure_.equal_range(like);
    return std::ranges::min_element(first, end, {},
                                    [](const auto& any) { return any.second->last_use; });
  };
  if (by_structure_.count(structure) == most_of_one_structure) forget(least_recent(structure));
  nodes = std::max(nodes, least_nodes_counted);
  while (nodes_ + nodes > most_nodes) forget(least_recent(by_age_.front().structure));

  by_age_.push_back({{structure.begin(), structure.end()}, nodes, std::move(plan), ++uses_});
  by_structure_.emplace(by_age_.back().structure, std::prev(by_age_.end()));
  nodes_ += nodes;
}

void PlanCache::forget(Index::iterator found) {
  const auto entry = found->second;
  nodes_ -= entry->nodes;
  by_structure_.erase(found);
  by_age_.erase(entry);
}

}  // namespace sinter::backend
