#pragma once

#include <string>

#include "passes/ir/alias.hpp"
#include "passes/ir/hardware.hpp"

namespace sinter::passes {

/// Sorts each of `lines` runs of `length` elements, which lie end to end.
struct SortStep {
  /// Each of a GPU's threads sorts `items` elements, and a `team` of them merges theirs into a
  /// tile. Each of the `passes` then merges neighbouring runs of a line, through memory.
  struct Merging {
    static constexpr int threads = 256;
    int items = 0;
    int team = 0;
    int passes = 0;
  };

  graph::Sort sort;
  DType dtype;
  std::int64_t lines, length;
  Alias source;
  ValueId result;
  Merging merging = {};
  std::int64_t workspace_bytes = 0;

  /// The most lines that a CPU sorts at once.
  static constexpr std::int64_t most_cpu_teams = 64;

  /// The room for all the keys, in a size that keeps what follows aligned.
  std::int64_t key_bytes() const {
    return graph::ceil_div(lines * length * itemsize(dtype), 16) * 16;
  }
};

/// The step that computes the sort `id`.
SortStep sort_step(const Program& program, ValueId id, const Hardware& hardware);

/// One line for `explain()`.
std::string describe(const SortStep& step);

}  // namespace sinter::passes
