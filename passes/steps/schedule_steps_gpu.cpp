#include <algorithm>
#include <cmath>

#include "passes/steps/halo.hpp"
#include "passes/steps/schedule_steps.hpp"
#include "passes/steps/step_costs.hpp"
#include "passes/steps/term_builder.hpp"
#include "passes/steps/tidy_stencil.hpp"

namespace sinter::passes {
namespace {

// In clocks. It lets a loop be stopped, and keeps a display's watchdog quiet.
constexpr double longest_pass = 3e7;
constexpr std::int64_t deepest = 64;
constexpr int most_shared_bytes = 48 * 1024;
constexpr double most_instructions = 6000;  // Of a patch, which bounds the time to compile.
constexpr int most_writes = 40;             // Likewise, of regions, each of which has a mask.

// Tries every depth with every shape of patch and block.
class TileSearch {
 public:
  TileSearch(const Stencil& stencil, const Hardware& hardware, std::int64_t steps)
      : hardware_(hardware),
        costs_(stencil, hardware),
        steps_(steps),
        last_(stencil.extents.size() - 1) {
    const graph::AxisSet coupled = stencil.coupled_axes();
    for (std::size_t axis = last_; axis-- > 0;) {
      if (!coupled[axis]) continue;
      if (axes_.streamed_axis) throw NotAStencil{"a step reads neighbours along too many axes"};
      (axes_.row_axis ? axes_.streamed_axis : axes_.row_axis) = axis;
    }
    if (!axes_.row_axis && last_ > 0) axes_.row_axis = last_ - 1;
    const StepWork one_step = measure_step({stencil, {}, 1}, axes_.row_axis);
    if (one_step.choices + one_step.branches > most_writes)
      throw NotAStencil{"a step writes to too many regions"};
    // Between stages, a field that is kept only for its walls would double the registers.
    const bool has_stages = one_step.barriers > 1;
    stencil_ = reload_walls(stencil, has_stages && !axes_.streamed_axis ? Reloads::everywhere
                                                                        : Reloads::to_drop_fields);
    lane_halo_.emplace(stencil_, last_, deepest);
    if (axes_.row_axis) row_halo_.emplace(stencil_, *axes_.row_axis, deepest);
  }

  std::optional<FusedSteps> run() {
    constexpr std::int64_t deepest_stream = 4;
    for (const std::int64_t depth : {1, 2, 3, 4, 5, 6, 7, 8, 10, 12, 16, 20, 25, 32, 48, 64}) {
      if (depth >= 2 * steps_ || (axes_.streamed_axis && depth > deepest_stream)) break;
      if (!pipeline_ || axes_.streamed_axis)
        work_ =
            measure_step(pipeline_.emplace(stencil_, axes_.streamed_axis, depth), axes_.row_axis);
      if (steps_ == 1) work_.bytes_written += work_.bytes_written_last;
      for (const int lanes : {1, 2, 3, 4, 8, 16}) {
        unit_ = widest_vector(lanes);
        for (const int rows : {1, 2, 3, 4, 5, 6, 8, 12, 16}) {
          for (const int warps : {1, 2, 4, 8, 12, 16}) {
            if (axes_.row_axis ? lanes > 4 : rows * warps > 1) continue;
            consider(depth, {lanes, rows, warps}, 1);
            if (axes_.streamed_axis)
              consider(depth, {lanes, rows, warps}, sector_bytes / work_.element_bytes);
          }
        }
      }
    }
    if (best_) best_->stencil = stencil_;
    return std::move(best_);
  }

 private:
  int widest_vector(int lanes) const {
    int widest = 1;
    for (const Term& term : stencil_.terms) {
      if (term.kind == Term::Kind::load)
        widest = std::max(widest, vector_lanes(stencil_, term.place, term.dtype, lanes));
    }
    for (const Field& field : stencil_.fields)
      widest =
          std::max(widest, vector_lanes(stencil_, field.to, stencil_[field.next].dtype, lanes));
    return widest;
  }

  // Tiles meet at multiples of `seam` along the lanes.
  void consider(std::int64_t depth, const Patches& shape, std::int64_t seam) {
    constexpr int most_registers = 255;
    const int lanes = shape.lanes, rows = shape.rows, warps = shape.warps;
    const int threads = warps * warp_size;
    const double patch = rows * lanes;
    const double registers = registers_for(shape, work_);
    const int resident = std::min(
        {registers_per_multiprocessor / threads / (8 * static_cast<int>(std::ceil(registers / 8))),
         hardware_.each.threads / threads, 16});
    if (registers > most_registers || resident == 0 || rows < work_.row_reach ||
        work_.choices + work_.branches > most_writes ||
        patch * work_.instructions > most_instructions ||
        4 * work_.shared_words * lanes * threads > most_shared_bytes) {
      return;
    }
    // Each of a warp's stores would fill too little of its sectors, plane after plane.
    if (axes_.streamed_axis && (lanes > 2 * unit_ || lanes * work_.element_bytes > vector_bytes))
      return;
    FusedSteps fused{
        {}, depth, {}, Patches{lanes, rows, warps, axes_.row_axis, axes_.streamed_axis, resident}};
    for (const std::int64_t extent : stencil_.extents) fused.cuts.push_back({.tiles = extent});
    const auto cut = [&](std::size_t axis, const Halo& halo, int size, int unit) {
      const std::optional made = halo.cut(size, depth, unit, axis == last_ ? seam : 1);
      if (made) fused.cuts[axis] = *made;
      // A thread takes an index round the end of an axis only once.
      return made && (!stencil_.periodic[axis] || size <= stencil_.extents[axis]);
    };
    if (!cut(last_, lane_halo_.value(), lanes * warp_size, unit_)) return;
    if (axes_.row_axis && !cut(*axes_.row_axis, row_halo_.value(), rows * warps, 1)) return;
    if (!axes_.streamed_axis) return rank(fused);
    const std::int64_t extent = stencil_.extents[*axes_.streamed_axis];
    for (std::int64_t pieces = 1; pieces <= extent; pieces += 1 + pieces / 12) {
      const std::int64_t size = graph::ceil_div(extent, pieces);
      fused.cuts[*axes_.streamed_axis] = {.size = size, .tiles = graph::ceil_div(extent, size)};
      rank(fused);
    }
  }

  void rank(FusedSteps& fused) {
    fused.clocks = costs_.pass(fused, pipeline_.value(), work_, unit_) *
                   static_cast<double>(graph::ceil_div(steps_, fused.depth)) /
                   static_cast<double>(steps_);
    if (!best_ || fused.clocks < best_->clocks) best_ = fused;
  }

  const Hardware& hardware_;
  StepCosts costs_;
  std::int64_t steps_;
  std::size_t last_;
  Patches axes_;
  Stencil stencil_;
  std::optional<Halo> lane_halo_, row_halo_;
  std::optional<Pipeline> pipeline_;
  StepWork work_;
  int unit_ = 1;  // What tiles start at a multiple of, along the lanes.
  std::optional<FusedSteps> best_;
};

}  // namespace

FusedSteps schedule_steps_for_gpu(const Stencil& stencil, const Plan& single, std::int64_t steps) {
  const StepCosts costs(stencil, single.hardware);
  const StepWork work = measure_step({stencil, {}, 1}, {});
  std::optional<FusedSteps> best;
  if (stencil.coupled_axes().none()) {
    const double clocks = costs.lone_step(work);
    best = FusedSteps{.stencil = stencil,
                      .depth = static_cast<std::int64_t>(std::max(longest_pass / clocks, 1.0)),
                      .clocks = clocks};
  } else {
    best = TileSearch(stencil, single.hardware, steps).run();
  }
  if (!best) throw NotAStencil{"no tile that fits in registers would have any points left"};
  if (best->clocks > 0.9 * costs.single_step(single, work))
    throw NotAStencil{"a pass for each step is as quick"};
  return std::move(*best);
}

}  // namespace sinter::passes
