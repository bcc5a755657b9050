#include "passes/lower/refine_axes.hpp"

#include <algorithm>

namespace sinter::passes {
namespace {

struct Split {
  std::size_t axis;
  std::int64_t inner_extent;
};

std::optional<Split> useful_split(const Index& index, const Lengths& lengths) {
  for (const Index::Term& outer : index.terms()) {
    if (!outer.quotient) continue;
    const auto& [numerator, divisor, range, is_carry] = *outer.quotient;
    if (const auto nested = useful_split(numerator, lengths)) return nested;
    for (const Index::Term& term : numerator.terms()) {
      if (is_carry || !term.is_axis() || lengths.varies(term.extent) ||
          divisor % term.coefficient != 0)
        continue;
      const std::int64_t period = divisor / std::abs(term.coefficient);
      if (period < term.extent && !lengths.varies(period) &&
          !lengths.varies(term.extent / period) && term.extent % period == 0)
        return Split{term.variable, period};
    }
  }
  return std::nullopt;
}

// Splits the axis in `axes`, and returns each old axis in terms of the new ones.
Coordinates apply(const Split& split, std::vector<Axis>& axes) {
  Axis& outer = axes[split.axis];
  outer.extent /= split.inner_extent;
  const auto inner = static_cast<std::ptrdiff_t>(split.axis) + 1;
  axes.insert(axes.begin() + inner, {split.inner_extent, outer.reduced});

  Coordinates old;
  for (const Axis& axis : axes) old.push_back(Index::variable(old.size(), axis.extent));
  old[split.axis] = old[split.axis] * split.inner_extent + old[split.axis + 1];
  old.erase(old.begin() + inner);
  return old;
}

}  // namespace

RefinedAxes refine_axes(const Group& group, const Lengths& lengths) {
  const Domain& domain = group.domain;
  RefinedAxes refined{{}, variables(domain.extents)};
  for (std::size_t axis = 0; axis < domain.extents.size(); ++axis) {
    const std::int64_t extent = domain.extents[axis];
    refined.axes.push_back({extent, domain.reduced[axis]});
    if (lengths.varies(extent)) refined.axes.back().length = lengths.of(extent);
  }
  const auto refine_for = [&](const Index& index) {
    if (std::ranges::none_of(index.terms(),
                             [](const auto& term) { return term.quotient != nullptr; })) {
      return;
    }
    while (const auto split = useful_split(index.substitute(refined.original), lengths)) {
      const Coordinates old = apply(*split, refined.axes);
      for (Index& axis : refined.original) axis = axis.substitute(old);
    }
  };
  for (const Member& member : group.members) refine_for(member.position);
  for (const Read& read : group.reads) refine_for(read.address);
  return refined;
}

}  // namespace sinter::passes
