// A loop may take a slice of another length at each step. One plan serves them all if it is made
// for arrays that are padded to a *capacity*, and its kernels stop at the true length.
#pragma once

#include <algorithm>
#include <map>

#include <sinter/shape.hpp>

#include "passes/ir/index.hpp"

namespace sinter::passes {

/// The extents of a program that are capacities. No other extent is equal to one of them, so shapes
/// that are equal have equal lengths.
class Lengths {
 public:
  void add(std::int64_t capacity, SymInt length) { by_capacity_.emplace(capacity, length); }

  bool empty() const { return by_capacity_.empty(); }
  bool varies(std::int64_t extent) const { return by_capacity_.contains(extent); }

  bool any_varies(const Shape& shape) const {
    return std::ranges::any_of(shape, [&](std::int64_t extent) { return varies(extent); });
  }

  /// The true length of an axis that is planned with `extent`.
  SymInt of(std::int64_t extent) const {
    const auto found = by_capacity_.find(extent);
    return found != by_capacity_.end() ? found->second : extent;
  }

  /// The least and the greatest that an index can be.
  std::pair<SymInt, SymInt> ends_of(const Index& index) const {
    const auto [low, high] = index.reach();
    std::pair ends{index.constant() + low, index.constant() + high};
    for (const Index::Term& term : index.terms()) {
      if (!term.is_axis()) continue;
      SymInt& end = term.coefficient < 0 ? ends.first : ends.second;
      end = end + (of(term.extent) - term.extent) * term.coefficient;
    }
    return ends;
  }

 private:
  std::map<std::int64_t, SymInt> by_capacity_;
};

}  // namespace sinter::passes
