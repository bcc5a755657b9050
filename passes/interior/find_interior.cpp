#include "passes/interior/find_interior.hpp"

#include <algorithm>
#include <bit>

#include "passes/interior/patches.hpp"
#include "passes/lower/collapse_axes.hpp"
#include "passes/lower/specialize.hpp"
#include "passes/schedule/choose_schedule.hpp"
#include "passes/schedule/small_schedule.hpp"

namespace sinter::passes {
namespace {

using Kind = Instruction::Kind;

constexpr std::int64_t longest_unrolled_axis = 8;
constexpr std::int64_t most_unrolled_instructions = 1200;
constexpr std::int64_t line_bytes = 128;
constexpr std::int64_t widest_exact_margin = 4;
constexpr std::int64_t long_row_bytes = 6 * 1024;
constexpr std::size_t most_growth = 3;  // Of the code, for keeping the tests along short rows.

// Patches of rows suit neither an array whose neighbours lie across them, nor work that threads
// share in other ways.
bool may_have_interior(const Kernel& kernel, const Hardware& hardware) {
  if (kernel.traversal != Traversal::elementwise || !kernel.lengths.empty() ||
      is_small(kernel, hardware))
    return false;
  return std::ranges::none_of(kernel.code, [&](const Instruction& any) {
    if (any.kind == Kind::check || any.op == graph::Op::draw || any.custom || any.extent.varies())
      return true;
    if (!any.accesses_memory()) return false;
    const std::int64_t step = std::abs(any.address.strides.back()) * itemsize(any.dtype);
    const bool is_large = kernel.footprint(any) / itemsize(any.dtype) * 4 > kernel.rows();
    const auto is_nearer = [&](std::int64_t stride) {
      return stride != 0 && std::abs(stride) * itemsize(any.dtype) < step;
    };
    const bool lies_across =
        step > line_bytes ||
        (step > sector_bytes && std::ranges::any_of(any.address.strides, is_nearer));
    return any.op != graph::Op::copy || (lies_across && is_large);
  });
}

std::int64_t tests_in(const Kernel& kernel) {
  return std::ranges::count(kernel.code, Kind::within, &Instruction::kind);
}

// A short axis that is the last, or that is tested, goes whole into the patch.
std::vector<std::int64_t> unrolled_axes(const Kernel& kernel) {
  std::vector<std::int64_t> patch(kernel.extents.size(), 1);
  auto instructions = static_cast<std::int64_t>(kernel.code.size());
  for (std::size_t axis = patch.size(); axis-- > 0;) {
    const auto tests_it = [&](const Instruction& any) {
      return any.kind == Kind::within && any.address.strides[axis] != 0;
    };
    const std::int64_t extent = kernel.extents[axis];
    if (extent > longest_unrolled_axis || instructions * extent > most_unrolled_instructions)
      continue;
    if (axis + 1 < patch.size() && std::ranges::none_of(kernel.code, tests_it)) continue;
    patch[axis] = extent;
    instructions *= extent;
  }
  return patch;
}

// Rounding up lets a loop over many shifts share a few plans.
std::int64_t rounded(std::int64_t margin) {
  return margin <= widest_exact_margin
             ? margin
             : static_cast<std::int64_t>(std::bit_ceil(static_cast<std::uint64_t>(margin)));
}

// Leaves out of `narrow` the edges at which a test that is made over `points` changes its answer.
void avoid_seams(const Instruction& test, const Kernel& whole, const Points& points,
                 Points& narrow) {
  const std::vector<std::int64_t>& strides = test.address.strides;
  const auto moving = std::ranges::find_if(strides, [](std::int64_t any) { return any != 0; });
  if (test.displacement || std::ranges::count(strides, 0) + 1 != std::ssize(strides) ||
      std::abs(*moving) != 1)
    return;
  const auto axis = static_cast<std::size_t>(moving - strides.begin());
  const std::int64_t offset = test.address.offset.planned();
  const std::int64_t length = test.extent.planned();
  const std::int64_t holds_from =
      points.first[axis] + (*moving > 0 ? -offset : offset - length + 1);
  const std::int64_t extent = whole.extents[axis];
  std::int64_t first = narrow.first[axis];
  std::int64_t end = first + narrow.extents[axis];
  for (const std::int64_t seam : {holds_from, holds_from + length}) {
    if (seam <= widest_margin(extent)) first = std::max(first, rounded(seam));
    if (extent - seam <= widest_margin(extent))
      end = std::min(end, extent - rounded(extent - seam));
  }
  narrow.first[axis] = first;
  narrow.extents[axis] = end - first;
}

// One test's answer can be part of another's index, so this goes on until nothing changes.
Kernel narrow_down(const Kernel& kernel, Points& points, std::span<const std::int64_t> patch,
                   bool keeps_rows_whole) {
  while (true) {
    Kernel inside = specialize(kernel, points, patch);
    Points narrow = points;
    for (const Instruction& any : inside.code) {
      if (any.kind == Kind::within) avoid_seams(any, kernel, points, narrow);
    }
    if (keeps_rows_whole)
      std::tie(narrow.first.back(), narrow.extents.back()) = std::pair(0, kernel.extents.back());
    if (narrow.extents == points.extents) return inside;
    points = std::move(narrow);
  }
}

Kernel collapsed(Kernel kernel) {
  std::vector<Axis> axes;
  axes.reserve(kernel.extents.size());
  for (const std::int64_t extent : kernel.extents) axes.push_back({extent, false});
  return collapse_axes(Traversal::elementwise, axes, std::move(kernel.code));
}

}  // namespace

std::optional<Interior> find_interior(const Kernel& kernel, const Hardware& hardware) {
  if (!may_have_interior(kernel, hardware)) return std::nullopt;
  if (tests_in(kernel) == 0 && !gains_from_patches(kernel)) return std::nullopt;
  Points points{std::vector<std::int64_t>(kernel.extents.size()), kernel.extents};
  std::vector<std::int64_t> patch = unrolled_axes(kernel);
  Points whole_rows = points;
  Kernel inside = narrow_down(kernel, points, patch, false);
  // A frame at the ends of short rows takes as long as many tests, since it uses so little of each
  // sector.
  if (hardware.is_gpu() &&
      kernel.extents.back() * itemsize(inside.code.end()[-1].dtype) < long_row_bytes) {
    Kernel tested = narrow_down(kernel, whole_rows, patch, true);
    if (tested.code.size() <= most_growth * inside.code.size())
      std::tie(inside, points) = std::pair(std::move(tested), whole_rows);
  }
  if (tests_in(inside) >= tests_in(kernel) && !gains_from_patches(inside)) return std::nullopt;

  const Patch chosen = choose_patch(inside, hardware);
  for (std::size_t axis = 0; axis < patch.size(); ++axis) {
    patch[axis] *= chosen.extents[axis];
    points.first[axis] += chosen.skipped[axis];
    points.extents[axis] =
        (points.extents[axis] - chosen.skipped[axis]) / patch[axis] * patch[axis];
  }
  if (points.size() * 2 < kernel.rows()) return std::nullopt;
  Interior interior{points, patch, collapsed(specialize(kernel, points, patch))};
  if (hardware.is_gpu()) interior.threads = choose_block(interior.kernel);
  return interior;
}

GpuSchedule schedule_for_frame(const Kernel& kernel, const Interior& interior) {
  GpuSchedule schedule{
      .kept_threads = usual_block,
      .kept_blocks = graph::ceil_div(kernel.rows() - interior.points.size(), usual_block)};
  schedule.wide_index =
      needs_wide_index(kernel, schedule) || needs_wide_index(interior.kernel, schedule);
  return schedule;
}

}  // namespace sinter::passes
