#pragma once

#include <thread>

#include "backend/runtime/plan_cache.hpp"
#include "graph/walk.hpp"

namespace sinter::backend {

/// A run in which a launch failed after others had overwritten an input. It cannot start again, so
/// it keeps its memory, and goes on from that launch when one of its results is next needed.
struct InterruptedRun {
  /// Takes over from `failed`, which ran for `walk` with the variables `given`.
  InterruptedRun(std::shared_ptr<const PreparedPlan> of, const graph::Walk& walk,
                 graph::Variables given, Run&& failed);

  /// Lets go of the results that nobody else holds, and returns whether any are left.
  bool is_wanted();
  /// Settles the tokens if it has no ordered call left, so that later ones need not resume it.
  void hand_on_tokens();
  /// Whether any of the results is among the walk's nodes.
  bool is_reached_by(const graph::Walk& walk) const;
  /// Whether the walk's outputs need none of the results but tokens.
  bool only_precedes(const graph::Walk& walk) const;

  std::shared_ptr<const PreparedPlan> plan;
  graph::Variables variables;
  std::vector<graph::BufferRef> inputs;
  std::vector<graph::NodeRef> results;  ///< As the plan lists them; null once let go.
  Run run;
  std::optional<std::thread::id> runner;  ///< It has claimed the results.
};

}  // namespace sinter::backend
