// Value tests whose kernels get each kind of schedule in turn, whichever the cost model would
// choose.
#pragma once

#include <algorithm>
#include <functional>
#include <set>
#include <string>

#include "passes/schedule/candidates.hpp"
#include "passes/schedule/small_schedule.hpp"
#include "tests/emulator/on_rescheduled_gpu.hpp"

namespace sinter::testing {

class WithEverySchedule : public OnRescheduledGpu {
 protected:
  using GpuSchedule = passes::GpuSchedule;

  /// Repeats `check` until its kernels have had each kind, and notes them in `tried`.
  void with_every_schedule(const std::function<void()>& check) {
    for (std::size_t turn = 0, turns = 1; turn < turns && !HasFailure(); ++turn) {
      std::string latest;
      rescheduler() = [&](const passes::Kernel& kernel, const GpuSchedule& planned,
                          const passes::Hardware& hardware) {
        const std::vector<GpuSchedule> kinds = one_of_each_kind(kernel, planned, hardware);
        turns = std::max(turns, kinds.size());
        GpuSchedule schedule = kinds[turn % kinds.size()];
        schedule.wide_index = turn % 4 == 3;
        schedule.backwards = planned.backwards;
        latest += describe(kernel, schedule) + '\n';
        return schedule;
      };
      check();
      rescheduler() = {};
      EXPECT_FALSE(HasFailure()) << latest;
      tried += latest;
    }
  }

  std::string tried;

 private:
  // Schedules that agree in all this take the same paths through the generator and the preludes.
  // Whatever a description puts in words counts, so a new kind is tried without being listed here.
  static auto kind_of(const passes::Kernel& kernel, const GpuSchedule& schedule) {
    std::string words = describe(kernel, schedule);
    std::erase_if(words, [](char letter) { return letter >= '0' && letter <= '9'; });
    if (schedule.tiling)
      return std::tuple(words, schedule.tiling->patch() > 8, false, false, false);
    return std::tuple(words, schedule.lanes > 1, schedule.hold_rows, schedule.row_threads > 1,
                      schedule.row_threads > passes::warp_size);
  }

  // A contraction's other schedules are those of any reduction.
  static std::vector<GpuSchedule> one_of_each_kind(const passes::Kernel& kernel,
                                                   const GpuSchedule& planned,
                                                   const passes::Hardware& hardware) {
    std::vector<GpuSchedule> kinds{planned};
    if (is_small(kernel, hardware)) return kinds;
    const passes::CostAnalysis analysis(kernel);
    std::set seen{kind_of(kernel, planned)};
    for (const GpuSchedule& schedule : candidates(kernel, analysis, hardware)) {
      if (analysis.contraction && !schedule.tiling) continue;
      if (seen.insert(kind_of(kernel, schedule)).second) kinds.push_back(schedule);
    }
    return kinds;
  }
};

}  // namespace sinter::testing
