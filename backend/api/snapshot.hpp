#pragma once

#include <set>
#include <string>

#include "passes/capture/ownership.hpp"

namespace sinter::backend {

/// All that planning needs of a walk. It refers to no node, and so needs no lock once it is taken.
struct Snapshot {
  /// Given `guards`, the numbers and offsets become variables.
  explicit Snapshot(const graph::Walk& walk, passes::Memory memory = passes::Memory::ample,
                    graph::Guards* guards = nullptr, const passes::Padding& padding = {});

  passes::Program program;
  passes::PerValue<std::uint32_t> places;  ///< Of the values' nodes in the walk.
  std::vector<passes::Survivor> survivors;
  std::set<std::string> remarks;  ///< For a report, if there is to be one.
};

}  // namespace sinter::backend
