#include "passes/writes/delay_writes.hpp"

#include <queue>

namespace sinter::passes {

Program delay_writes(Program program) {
  using Rank = std::pair<bool, ValueId>;
  std::priority_queue<Rank, std::vector<Rank>, std::greater<>> ready;
  const auto release = [&](ValueId id) {
    ready.emplace(graph::is_write(program[id].primitive), id);
  };
  PerValue<std::vector<ValueId>> users(program.values.size());
  PerValue<std::size_t> awaited;
  for (const ValueId id : program.values.ids()) {
    for (const ValueId operand : program[id].operands) users[operand].push_back(id);
    awaited.add(program[id].operands.size());
    if (program[id].operands.empty()) release(id);
  }

  std::vector<ValueId> order;
  while (!ready.empty()) {
    order.push_back(ready.top().second);
    ready.pop();
    for (const ValueId user : users[order.back()]) {
      if (--awaited[user] == 0) release(user);
    }
  }
  return reorder(std::move(program), order);
}

}  // namespace sinter::passes
