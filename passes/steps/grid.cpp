#include "passes/steps/grid.hpp"

#include <algorithm>

#include "passes/steps/term_builder.hpp"

namespace sinter::passes {
namespace {

std::optional<std::size_t> find_line_axis(const Program& body, std::size_t state) {
  std::optional<std::size_t> axis;
  ValueId id = body.outputs[state];
  for (; is<graph::Scatter>(body[id].primitive); id = body[id].operands[0]) {
    const std::vector<std::size_t>& indexed = body[id].as<graph::Scatter>()->picks.indexed;
    if (indexed.size() != 1 || axis.value_or(indexed[0]) != indexed[0]) return std::nullopt;
    axis = indexed[0];
  }
  const bool is_own = is<graph::Stored>(body[id].primitive) && number(body[id].input) == state;
  return is_own ? axis : std::nullopt;
}

}  // namespace

bool is_about(std::int64_t extent, std::int64_t of_grid) {
  return std::abs(extent - of_grid) <= std::min<std::int64_t>(16, of_grid / 4);
}

Grid::Grid(const Program& body, std::int64_t longest_stack)
    : body_(body), longest_stack_(longest_stack) {
  constexpr std::int64_t most_fields = 40;
  std::int64_t fields = 0;
  for (std::size_t state = 0; state < body.outputs.size(); ++state) {
    const std::optional lines = line_axes_.emplace_back(find_line_axis(body, state));
    GridVector own;
    std::int64_t stacked = 1;
    for (std::size_t axis = 0; const std::int64_t extent : body[body.outputs[state]].shape) {
      if (axis++ == lines) continue;
      if (is_stack(extent)) {
        stacked *= extent;
      } else {
        own.push_back(extent);
      }
    }
    fields += stacked;
    if (fields > most_fields) throw NotAStencil{"the state has too many arrays"};
    if (own.empty()) continue;
    if (extents_.empty()) extents_ = own;
    if (!std::ranges::equal(own, extents_, is_about))
      throw NotAStencil{"the arrays of the state do not lie on one grid"};
    std::ranges::transform(own, extents_, extents_.begin(), std::ranges::max);
  }
}

std::vector<Spots> Grid::elements(std::size_t state) const {
  const Shape& shape = body_[body_.outputs[state]].shape;
  std::vector<Spots> all(1, Spots(shape.size()));
  for (std::size_t axis = 0, of_grid = 0; axis < shape.size(); ++axis) {
    if (axis == line_axes_[state]) continue;
    if (!is_stack(shape[axis])) {
      for (Spots& spots : all) spots[axis] = {of_grid, centred(of_grid, shape[axis])};
      ++of_grid;
      continue;
    }
    const std::vector<Spots> first = all;
    for (std::int64_t place = 1; place < shape[axis]; ++place) {
      for (const Spots& spots : first) all.emplace_back(spots)[axis].offset = place;
    }
  }
  return all;
}

}  // namespace sinter::passes
