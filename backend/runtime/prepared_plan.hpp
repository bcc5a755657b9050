#pragma once

#include <list>
#include <memory>

#include "backend/runtime/backend.hpp"
#include "graph/walk.hpp"
#include "passes/capture/ownership.hpp"

namespace sinter::backend {

class PreparedPlan;

/// A run in which a launch failed after others had overwritten an input. It cannot start again, so
/// it keeps its memory, and goes on from that launch when one of its results is next needed.
struct InterruptedRun {
  InterruptedRun(std::shared_ptr<const PreparedPlan> of, const Bindings& so_far);
  InterruptedRun(const InterruptedRun&) = delete;
  InterruptedRun& operator=(const InterruptedRun&) = delete;

  /// Lets go of the results that nobody else holds, and returns whether any are left.
  bool is_wanted();

  std::shared_ptr<const PreparedPlan> plan;
  graph::Variables variables;
  Bindings memory;
  std::vector<graph::BufferRef> slots;
  std::vector<graph::NodeRef> results;  ///< In the plan's order; null once let go.
};

/// A plan that is ready to run on one device, for any walk with the same structure.
class PreparedPlan : public std::enable_shared_from_this<PreparedPlan> {
 public:
  /// Runs the passes and compiles. Only if `to_reuse` can it take other numbers and offsets.
  PreparedPlan(const graph::Walk& walk, const Options& options, passes::Memory memory,
               Device device, bool to_reuse);
  PreparedPlan(const PreparedPlan&) = delete;
  PreparedPlan& operator=(const PreparedPlan&) = delete;

  bool suits(const graph::Variables& variables) const { return guards_.hold_for(variables); }

  /// Starts the work, and gives its results to the walk's nodes, some of which it thereby frees.
  /// A failure leaves the nodes pending, and adds to `interrupted` if they cannot start again.
  void run(const graph::Walk& walk, const graph::Variables& variables,
           std::list<InterruptedRun>& interrupted) const;

  /// Starts the rest of the work, and gives out its results.
  void finish(InterruptedRun& run) const;

 private:
  // A node that is given its elements.
  struct Result {
    std::uint32_t place;
    passes::SlotId slot;
    graph::Layout layout;
  };

  template <class NodeOf>
  void settle(const Bindings& memory, std::span<graph::BufferRef> allocated,
              NodeOf&& node_of) const;

  Device device_;
  Backend& backend_;
  graph::Guards guards_;
  passes::Plan plan_;
  std::vector<Result> results_;              // By place.
  std::vector<passes::Survivor> survivors_;  // They may be computed again.
  std::vector<std::int64_t> allocations_;    // The sizes of the slots that follow the inputs.
  bool checks_indices_ = false;
  bool touches_callers_memory_ = false;
  bool overwrites_inputs_ = false;
  std::int64_t launches_ = 0;
  std::int64_t bytes_moved_ = 0;
  Command launch_;
};

}  // namespace sinter::backend
