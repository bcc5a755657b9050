#include "passes/plan/overlap.hpp"

#include <boost/dynamic_bitset.hpp>

namespace sinter::passes {

std::vector<std::vector<std::size_t>> launches_to_await(const Plan& plan,
                                                        std::span<const Launch> launches,
                                                        const std::vector<bool>& are_exclusive) {
  using Set = boost::dynamic_bitset<>;
  struct Uses {
    Set writer, readers;  // The last, and those since.
  };
  const Set none(launches.size());
  const auto shared = SlotId(plan.slots.size());
  std::map<SlotId, Uses> uses;
  const auto uses_of = [&](SlotId slot) -> Uses& {
    return uses.try_emplace(slot, none, none).first->second;
  };

  std::vector<std::vector<std::size_t>> awaited(launches.size());
  std::vector<Set> ancestors(launches.size(), none);
  for (std::size_t i = 0; i < launches.size(); ++i) {
    Set conflicts = none;
    const auto write = [&](SlotId slot) {
      if (slot != shared && plan.slots[slot].offset) {
        for (const auto& [other, earlier] : uses) {
          if (other != shared && share_bytes(plan.slots[slot], plan.slots[other]))
            conflicts |= earlier.writer | earlier.readers;
        }
      }
      Uses& before = uses_of(slot);
      conflicts |= before.writer | before.readers;
      before = {Set(none).set(i), none};
    };
    if (are_exclusive[i]) write(shared);
    for (const Step& step : launches[i]) {
      for (const ValueId value : step.reads) {
        Uses& before = uses_of(plan.slot_of[value]);
        conflicts |= before.writer;
        before.readers.set(i);
      }
      for (const ValueId value : step.writes) write(plan.slot_of[value]);
      if (step.workspace) write(*step.workspace);
    }
    for (std::size_t earlier = i; earlier-- > 0;) {
      if (!conflicts[earlier] || ancestors[i][earlier]) continue;
      awaited[i].push_back(earlier);
      (ancestors[i] |= ancestors[earlier]).set(earlier);
    }
  }
  return awaited;
}

std::vector<bool> steps_that_wait(const Plan& plan, Launch launch) {
  std::vector<Launch> steps;
  steps.reserve(launch.size());
  for (const Step& step : launch) steps.emplace_back(&step, 1);
  // The caller's arrays may overlap, which their slots do not show.
  const std::vector awaited =
      launches_to_await(plan, steps, std::vector(steps.size(), touches_callers_memory(plan)));
  std::vector<bool> waits(steps.size());
  for (std::size_t i = 0, last = 0; i < steps.size(); ++i) {
    waits[i] = !awaited[i].empty() && awaited[i][0] >= last;
    if (waits[i]) last = i;
  }
  return waits;
}

}  // namespace sinter::passes
