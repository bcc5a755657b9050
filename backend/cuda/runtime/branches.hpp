#pragma once

#include "backend/cuda/driver/queue.hpp"
#include "passes/ir/plan.hpp"

namespace sinter::cuda {

/// Lets launches that do not depend on each other run at once, when they are captured in a graph.
/// Its functions are for a turn in which the queue is capturing.
class Branches {
 public:
  /// Those that `are_exclusive` never run beside each other.
  Branches(Queue& queue, const passes::Plan& plan, std::span<const passes::Launch> launches,
           std::vector<bool> are_exclusive)
      : queue_(queue),
        plan_(plan),
        launches_(launches.begin(), launches.end()),
        are_exclusive_(std::move(are_exclusive)) {}

  /// To be called before the work of each launch, in order.
  void enter(std::size_t launch);

  /// Puts later work after all of them.
  void join();

 private:
  using Nodes = std::vector<CUgraphNode>;

  Queue& queue_;
  const passes::Plan& plan_;
  std::vector<passes::Launch> launches_;
  std::vector<bool> are_exclusive_;
  std::vector<std::vector<std::size_t>> awaited_;  // Found at the first capture.
  std::vector<Nodes> ends_;                        // Of the work before them, and then of each.
};

}  // namespace sinter::cuda
