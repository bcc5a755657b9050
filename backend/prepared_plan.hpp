#pragma once

#include "backend/backend.hpp"
#include "passes/walk.hpp"

namespace sinter::backend {

/// A plan that is ready to run on one device, for any walk with the same structure.
class PreparedPlan {
 public:
  /// Runs the passes and compiles. Only if `to_reuse` can it take other numbers and offsets.
  PreparedPlan(const passes::Walk& walk, const Options& options, Backend& device, bool to_reuse);
  PreparedPlan(const PreparedPlan&) = delete;
  PreparedPlan& operator=(const PreparedPlan&) = delete;

  bool suits(const graph::Variables& variables) const { return assumptions_.hold_for(variables); }

  /// Starts the work, and gives its results to the walk's nodes, some of which it thereby frees.
  /// All that is likely to fail comes before the first launch, which may overwrite an input.
  void run(const passes::Walk& walk, const graph::Variables& variables) const;

 private:
  // A node that is given its elements.
  struct Result {
    std::uint32_t place;
    passes::SlotId slot;
    graph::Layout layout;
  };

  void settle(const passes::Walk& walk, const Bindings& memory,
              std::span<graph::BufferRef> allocated) const;

  Backend& device_;
  graph::Assumptions assumptions_;
  passes::Plan plan_;
  std::vector<Result> results_;            // By place.
  std::vector<std::uint32_t> survivors_;   // The places of nodes that may be computed again.
  std::vector<std::int64_t> allocations_;  // The sizes of the slots that follow the inputs.
  bool checks_indices_ = false;
  std::int64_t launches_ = 0;
  Launch launch_;
};

}  // namespace sinter::backend
