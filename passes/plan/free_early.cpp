#include "passes/plan/free_early.hpp"

#include <algorithm>
#include <set>

#include "passes/plan/step_order.hpp"

namespace sinter::passes {
namespace {

class EagerOrder {
 public:
  explicit EagerOrder(const Plan& plan)
      : plan_(plan),
        followers_(plan.steps.size()),
        waits_(plan.steps.size()),
        is_done_(plan.steps.size()),
        readers_(plan.program.values.size()),
        is_kept_(plan.program.values.size()) {
    const auto before = predecessors(plan);
    for (const GroupId id : before.ids()) {
      waits_[id] = before[id].size();
      for (const GroupId earlier : before[id]) followers_[earlier].push_back(id);
      for (const ValueId read : step(id).reads) readers_[read].insert(id);
    }
    for (const Alias& output : plan.outputs) is_kept_[output.base] = true;
  }

  Launches find() && {
    for (const GroupId id : waits_.ids()) {
      if (!is_done_[id]) take(id);
      while (!candidates_.empty()) {
        const GroupId next = candidates_.back();
        candidates_.pop_back();
        if (!is_done_[next] && waits_[next] == 0 && frees_memory(next)) take(next);
      }
    }
    return std::move(order_);
  }

 private:
  const Step& step(GroupId id) const { return plan_.steps[number(id)]; }

  void take(GroupId id) {
    order_.push_back({id});
    is_done_[id] = true;
    for (const GroupId later : followers_[id]) {
      if (--waits_[later] == 0) candidates_.push_back(later);
    }
    for (const ValueId read : step(id).reads) {
      readers_[read].erase(id);
      if (readers_[read].size() == 1) candidates_.push_back(*readers_[read].begin());
    }
  }

  bool frees_memory(GroupId id) const {
    std::int64_t freed = 0;
    for (const ValueId read : step(id).reads) {
      const Value& value = plan_.program[read];
      const bool is_ours =
          !is<graph::Stored>(value.primitive) || plan_.program.inputs[value.input].donated;
      if (is_ours && !is_kept_[read] && readers_[read].size() == 1) freed += value.bytes();
    }
    for (const ValueId write : step(id).writes) freed -= plan_.program[write].bytes();
    return freed > 0;
  }

  const Plan& plan_;
  Table<GroupId, std::vector<GroupId>> followers_;
  Table<GroupId, std::size_t> waits_;
  Table<GroupId, bool> is_done_;
  PerValue<std::set<GroupId>> readers_;  // Those that have not run.
  PerValue<bool> is_kept_;
  std::vector<GroupId> candidates_;
  Launches order_;
};

}  // namespace

void free_early(Plan& plan) {
  if (plan.steps.size() < 3) return;
  const Launches order = EagerOrder(plan).find();
  if (peak_bytes(plan, order) < peak_bytes(plan, one_by_one(plan))) carry_out(plan, order);
}

}  // namespace sinter::passes
