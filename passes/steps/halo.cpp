#include "passes/steps/halo.hpp"

#include <algorithm>
#include <numeric>
#include <set>
#include <unordered_map>

namespace sinter::passes {
namespace {

// What one step needs along an axis, towards one end. Coordinates are mirrored for the far end, so
// that the question is always how low they go.
class Reaches {
 public:
  // The lowest points of the state, and of any term.
  struct Lowest {
    std::int64_t state, term;
  };

  Reaches(const Stencil& stencil, std::size_t axis, int direction)
      : stencil_(stencil), axis_(axis), direction_(direction) {}

  Range mirrored(std::int64_t first, std::int64_t last) const {
    return direction_ > 0 ? Range{first, last} : Range{-last, -first};
  }

  Range grid() const { return mirrored(0, stencil_.extents[axis_] - 1); }

  // The points at which a choice takes its first operand, as far as this axis tells.
  std::optional<Range> window_of(const Term& term) const {
    if (term.kind != Term::Kind::choose || stencil_.periodic[axis_]) return std::nullopt;
    const auto window = std::ranges::find(term.place.windows, axis_, &AxisWindow::axis);
    if (window == term.place.windows.end()) return std::nullopt;
    return mirrored(-window->offset, window->extent - 1 - window->offset);
  }

  // For the next state from `first` on.
  Lowest from(std::int64_t first) {
    const auto [found, is_new] = known_.try_emplace(first);
    if (is_new) found->second = work_out(first);
    return found->second;
  }

 private:
  Lowest work_out(std::int64_t first) const {
    constexpr std::int64_t nowhere = INT64_MAX;
    Table<TermId, std::int64_t> needed(stencil_.terms.size(), nowhere);
    for (const TermId result : stencil_.results()) needed[result] = first;
    Lowest lowest{first, first};
    for (const TermId id : stencil_.terms.ids_backwards()) {
      if (needed[id] == nowhere) continue;
      lowest.term = std::min(lowest.term, needed[id]);
      std::optional<Range> window = window_of(stencil_[id]);
      for (const Tap& tap : stencil_[id].operands) {
        const Range wanted =
            std::exchange(window, std::nullopt).value_or(Range{needed[id], nowhere});
        if (needed[id] > wanted.high) continue;
        needed[tap.term] = std::min(
            needed[tap.term], std::max(needed[id], wanted.low) + direction_ * tap.shift[axis_]);
      }
    }
    for (const Field& field : stencil_.fields) {
      if (field.now) lowest.state = std::min(lowest.state, needed[*field.now]);
    }
    if (!stencil_.periodic[axis_]) lowest.state = std::max(lowest.state, grid().low);
    return lowest;
  }

  const Stencil& stencil_;
  std::size_t axis_;
  int direction_;
  std::unordered_map<std::int64_t, Lowest> known_;
};

}  // namespace

Halo::Halo(const Stencil& stencil, std::size_t axis, std::int64_t most_steps)
    : extent_(stencil.extents[axis]),
      is_periodic_(stencil.periodic[axis]),
      sides_{measure(stencil, axis, 1, most_steps), measure(stencil, axis, -1, most_steps)} {}

// A wall that is copied from its neighbour reaches further than the rest, but only once, since a
// tile's spoilt end passes it only once. So this tries each start that could meet a window's edge.
Halo::Side Halo::measure(const Stencil& stencil, std::size_t axis, int direction,
                         std::int64_t steps) {
  constexpr std::int64_t longest_tile = 1024;
  Reaches needs(stencil, axis, direction);
  const auto [low, high] = needs.grid();
  std::set<std::int64_t> edges{low, (low + high) / 2};
  for (const Term& term : stencil.terms) {
    if (const auto window = needs.window_of(term)) edges.insert({window->low, window->high});
  }
  Side side{std::vector<std::int64_t>(static_cast<std::size_t>(steps)), low - needs.from(low).term};
  for (const std::int64_t edge : edges) {
    for (std::int64_t start = std::max(edge, low); start <= high; ++start) {
      std::int64_t first = start;
      for (std::int64_t& spoilt : side.spoilt) {
        const Reaches::Lowest lowest = needs.from(first);
        spoilt = std::max(spoilt, start - lowest.term);
        first = start - first > longest_tile ? first : lowest.state;
      }
      if (first > edge + 1 || start - edge > 2 * longest_tile || stencil.periodic[axis]) break;
    }
  }
  // A pass may take fewer steps than it has room for.
  std::partial_sum(side.spoilt.begin(), side.spoilt.end(), side.spoilt.begin(), std::ranges::max);
  return side;
}

std::optional<Cut> Halo::cut(std::int64_t size, std::int64_t steps, std::int64_t unit,
                             std::int64_t seam) const {
  const auto rounded = [&](std::int64_t points) { return graph::round_up(points, unit); };
  const auto last = static_cast<std::size_t>(steps - 1);
  Cut cut{size, rounded(sides_[0].spoilt[last]), rounded(sides_[1].spoilt[last])};
  cut.margin = is_periodic_ ? cut.before : rounded(sides_[0].margin);
  const auto covered = [&] {
    return cut.margin + extent_ + (is_periodic_ ? cut.after : sides_[1].margin);
  };
  if (covered() <= size) return Cut{.size = size, .margin = cut.margin};
  if (cut.stride() < seam) return std::nullopt;
  cut.after += cut.stride() % seam;
  while ((cut.before - cut.margin) % seam != 0) ++cut.margin;
  cut.tiles = 1 + graph::ceil_div(covered() - size, cut.stride());
  return cut;
}

}  // namespace sinter::passes
