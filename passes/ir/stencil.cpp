#include "passes/ir/stencil.hpp"

#include <algorithm>

#include <fmt/format.h>

#include "passes/ir/gpu_schedule.hpp"

namespace sinter::passes {

bool Tap::is_shifted() const {
  return std::ranges::any_of(shift, [](std::int64_t by) { return by != 0; });
}

graph::AxisSet Stencil::coupled_axes() const {
  graph::AxisSet coupled;
  for (const Term& term : terms) {
    for (const Tap& tap : term.operands) {
      for (std::size_t axis = 0; axis < tap.shift.size(); ++axis)
        coupled[axis] = coupled[axis] || tap.shift[axis] != 0;
    }
  }
  return coupled;
}

std::vector<TermId> Stencil::results() const {
  std::vector<TermId> all;
  all.reserve(fields.size() + 2 * line_writes.size());
  for (const Field& field : fields) all.push_back(field.next);
  for (const LineWrite& write : line_writes) all.insert(all.end(), {write.further, write.value});
  return all;
}

std::string describe(const FusedSteps& fused) {
  const Stencil& stencil = fused.stencil;
  const std::string grid = stencil.extents.empty()
                               ? "one point"
                               : fmt::format("a grid of {}", fmt::join(stencil.extents, " x "));
  if (stencil.coupled_axes().none()) {
    return fmt::format("{}; each {} stays with one thread", grid,
                       stencil.line_writes.empty() ? "point" : "line");
  }
  GridVector sizes, kept;
  for (const Cut& cut : fused.cuts) {
    sizes.push_back(cut.size);
    kept.push_back(cut.stride());
  }
  std::string text = fmt::format("{}, in tiles of {} that keep {}", grid, fmt::join(sizes, " x "),
                                 fmt::join(kept, " x "));
  if (const auto& patches = fused.patches) {
    text += fmt::format("; {} threads hold {} x {} points each{}", patches->warps * warp_size,
                        patches->rows, patches->lanes,
                        patches->streamed_axis ? ", a plane at a time" : "");
  }
  return text;
}

}  // namespace sinter::passes
