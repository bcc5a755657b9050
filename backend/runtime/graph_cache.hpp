// Graphs of work whose addresses and variables come again.
#pragma once

#include <list>
#include <mutex>

#include "backend/runtime/bindings.hpp"
#include "backend/runtime/graph_recorder.hpp"

namespace sinter::backend {

/// A graph of more launches than this takes too long to make.
inline constexpr std::int64_t most_graph_launches = 2048;

/// Whether this thread's work is going into a graph.
bool is_recording_graph();

/// Counts launches for `stats()`: now, or else each time that the graph being recorded starts.
void count_launches(std::int64_t launches, std::int64_t bytes);

/// The variables that a graph cannot follow, since libraries use them.
struct FixedVariables {
  /// There is no answer for a plan with loops, or for one that is all generated kernels, which make
  /// a graph of their own.
  static std::optional<FixedVariables> of(const passes::Plan& plan);

  std::vector<graph::NumberId> numbers;
  std::vector<graph::SymInt> offsets;
};

/// The few latest graphs of one piece of work. Threads may use it at once.
class GraphCache {
 public:
  /// What the work depends on besides its bindings, and how often the caller will ask for it again.
  struct Request {
    std::uint64_t variant = 0;
    std::uint64_t checks = 0;  ///< Tells one run's bounds checks from another's.
    std::int64_t repeats = 0;
    const FixedVariables* fixed = nullptr;   ///< If not null, the graph follows the others.
    std::optional<std::int64_t> bytes = {};  ///< To count, if they vary from one run to the next.
  };

  /// Does `work` as a graph and returns true, if it comes often enough with these bindings to repay
  /// making one. The buffers then lie in the slots where `work` would have left them.
  bool replay(GraphRecorder& recorder, const Bindings& memory, const Request& request,
              const std::function<void()>& work);

  /// Likewise for `most` calls of `step`, or until the flag in the slot `condition` is false.
  /// Returns how many there were, or nothing if there can be no graph.
  std::optional<std::int64_t> replay_while(GraphRecorder& recorder, const Bindings& memory,
                                           const Request& request, passes::SlotId condition,
                                           std::int64_t most, const std::function<void()>& step);

 private:
  // Slots, each with the one whose buffer it takes.
  using Moves = std::vector<std::pair<passes::SlotId, passes::SlotId>>;

  struct Entry {
    std::vector<std::uint64_t> key;
    std::int64_t uses = 0;
    GraphRecorder::Graph graph = {};
    GraphRecorder::WhileGraph while_graph = {};
    std::vector<Moves> moves = {};  // Since the start, after each part of the work.
    std::int64_t launches = 0;
    std::int64_t bytes = 0;
  };

  Entry& entry_for(const Bindings& memory, const Request& request);
  template <class Record>
  bool record(Entry& entry, const Bindings& memory, Record&& make_graph);

  std::mutex mutex_;
  std::list<Entry> entries_;  // The latest first.
  std::vector<std::uint64_t> key_;
  bool is_refused_ = false;
};

}  // namespace sinter::backend
