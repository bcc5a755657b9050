#include "passes/rewrite/overlap.hpp"

#include <algorithm>
#include <numeric>

namespace sinter::passes {
namespace {

using Pick = graph::View::Pick;

std::pair<graph::SymInt, graph::SymInt> ends(const Pick& pick, const Shape& shape) {
  const std::int64_t span = pick.step == 0 ? 0 : pick.step * (shape[pick.axis] - 1);
  return {pick.start + std::min<std::int64_t>(span, 0),
          pick.start + std::max<std::int64_t>(span, 0)};
}

// Along one axis, two stretches are apart if one ends before the other, or if they interleave.
bool apart(const Pick& a, const Shape& a_shape, const Pick& b, const Shape& b_shape) {
  const auto [a_low, a_high] = ends(a, a_shape);
  const auto [b_low, b_high] = ends(b, b_shape);
  const std::int64_t period = std::gcd(a.step, b.step);
  return a_high < b_low || b_high < a_low ||
         (period > 1 && !(a.start - b.start).is_multiple_of(period));
}

}  // namespace

Overlap overlap(const Program& program, const Value& reader, const Value& write) {
  const auto* view = reader.as<graph::View>();
  const auto* update = write.as<graph::Update>();
  if (!view || !update) return Overlap::possible;
  const Shape& region = program[write.operands[1]].shape;
  for (std::size_t axis = 0; axis < view->picks.size(); ++axis) {
    if (apart(view->picks[axis], reader.shape, update->region.picks[axis], region))
      return Overlap::none;
  }
  return reader.shape == region && *view == update->region ? Overlap::exact : Overlap::possible;
}

}  // namespace sinter::passes
