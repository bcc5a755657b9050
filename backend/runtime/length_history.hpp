#pragma once

#include <unordered_map>

#include "backend/runtime/plan_key.hpp"

namespace sinter::backend {

/// Notices the extents that creep from one evaluation to the next, in graphs that are otherwise
/// alike. A device's lock guards it.
class LengthHistory {
 public:
  /// To be shown each graph that has no plan. Returns the distinct lengths that it should be padded
  /// for, which last until the next call.
  std::span<const std::int64_t> varying_in(const graph::Walk& walk, const PlanKey& key);

  /// Where graphs like this one were last padded, which the caller keeps up to date.
  PaddedWords& padding_of(const PlanKey& key) { return by_outline_[key.outline()].padded; }

  /// Starts afresh for graphs like this one, in which fewer extents may vary from here on.
  void forget(const PlanKey& key);

 private:
  struct Record {
    std::vector<std::int64_t> extents;  // Of all the nodes, when last seen.
    std::vector<bool> varies;
    int small_steps = 0;  // In a row.
    PaddedWords padded = {};
  };

  void note(Record& record) const;

  std::unordered_map<std::uint64_t, Record> by_outline_;
  std::size_t extents_kept_ = 0;
  std::vector<std::int64_t> extents_, lengths_;
};

}  // namespace sinter::backend
