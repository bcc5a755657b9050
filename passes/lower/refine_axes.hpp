#pragma once

#include "passes/fusion/group.hpp"
#include "passes/lower/kernel_builder.hpp"

namespace sinter::passes {

struct RefinedAxes {
  std::vector<Axis> axes;
  Coordinates original;  ///< Each axis of the group's domain, in terms of `axes`.
};

/// Splits axes wherever that turns a division in one of the group's addresses into a stride.
RefinedAxes refine_axes(const Group& group, const Lengths& lengths);

}  // namespace sinter::passes
