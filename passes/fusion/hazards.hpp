#pragma once

#include "passes/fusion/group.hpp"

namespace sinter::passes {

/// Finds the groups in which one point might touch an element that another writes in place.
class Hazards {
 public:
  explicit Hazards(const Program& program);

  /// Whether the program writes anything in place.
  bool are_possible() const { return are_possible_; }

  /// Whether the result of the group would depend on the order of its points.
  bool in(const Group& group) const;

 private:
  const Program& program_;
  PerValue<ValueId> array_;  // The first value in each one's memory.
  bool are_possible_ = false;
};

}  // namespace sinter::passes
