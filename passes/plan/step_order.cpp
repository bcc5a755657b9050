#include "passes/plan/step_order.hpp"

#include <algorithm>
#include <map>
#include <ranges>

namespace sinter::passes {

Launches one_by_one(const Plan& plan) {
  Launches order;
  while (order.size() < plan.steps.size()) order.push_back({GroupId(order.size())});
  return order;
}

Table<GroupId, std::vector<GroupId>> predecessors(const Plan& plan) {
  Table<GroupId, std::vector<GroupId>> all;
  std::map<ValueId, GroupId> writer;
  std::map<ValueId, std::vector<GroupId>> readers;
  for (const Step& step : plan.steps) {
    const GroupId id = all.add({});
    for (const auto& [written, old] : step.overwrites)
      std::ranges::copy(readers[old], std::back_inserter(all[id]));
    for (const ValueId read : step.reads) {
      if (const auto found = writer.find(read); found != writer.end())
        all[id].push_back(found->second);
      readers[read].push_back(id);
    }
    for (const ValueId write : step.writes) writer[write] = id;
  }
  return all;
}

std::int64_t peak_bytes(const Plan& plan, const Launches& order) {
  PerValue<bool> wanted(plan.program.values.size());
  std::int64_t alive = 0;
  const auto want = [&](ValueId id) {
    if (!wanted[id] && !is<graph::Stored>(plan.program[id].primitive))
      alive += plan.program[id].bytes();
    wanted[id] = true;
  };
  for (const Alias& output : plan.outputs) want(output.base);
  std::int64_t peak = alive;
  for (const std::vector<GroupId>& launch : order | std::views::reverse) {
    for (const GroupId id : launch) std::ranges::for_each(plan.steps[number(id)].reads, want);
    peak = std::max(peak, alive);
    for (const GroupId id : launch) {
      for (const ValueId write : plan.steps[number(id)].writes)
        alive -= wanted[write] ? plan.program[write].bytes() : 0;
    }
  }
  return peak;
}

void carry_out(Plan& plan, const Launches& order) {
  std::vector<Step> steps;
  steps.reserve(plan.steps.size());
  for (const std::vector<GroupId>& launch : order) {
    for (const GroupId id : launch) {
      steps.push_back(std::move(plan.steps[number(id)]));
      steps.back().joins_previous = id != launch[0];
    }
  }
  plan.steps = std::move(steps);
}

}  // namespace sinter::passes
