#include "backend/cuda/steps/tile_frame.hpp"

#include <algorithm>

#include <fmt/format.h>

#include "passes/ir/gpu_schedule.hpp"

namespace sinter::cuda {
namespace {

using passes::AxisWindow;

constexpr int lone_block = 128;  // Threads, where each has one point.

std::int64_t points_in(const passes::Stencil& stencil) {
  std::int64_t points = 1;
  for (const std::int64_t extent : stencil.extents) points *= extent;
  return points;
}

}  // namespace

std::string all_of(const std::vector<std::string>& conditions, std::string_view joint) {
  std::string all;
  for (const std::string& condition : conditions) {
    if (!condition.empty()) all.append(all.empty() ? "" : joint).append(condition);
  }
  return all;
}

TileFrame::TileFrame(const passes::FusedSteps& fused, Signature& signature)
    : fused_(fused),
      stencil_(fused.stencil),
      patches_(fused.patches.value_or(passes::Patches())),
      signature_(signature) {}

Grid TileFrame::grid() const {
  if (!fused_.patches)
    return Grid::of(graph::ceil_div(points_in(stencil_), lone_block), lone_block);
  std::int64_t tiles = 1;
  for (const passes::Cut& cut : fused_.cuts) tiles *= cut.tiles;
  return Grid::of(tiles, std::int64_t{patches_.warps} * passes::warp_size);
}

// Small numbers are the stencil's own. The rest follow from the shapes, and so are arguments.
std::string TileFrame::number(std::int64_t value) {
  constexpr std::int64_t longest_literal = 8;
  if (std::abs(value) <= longest_literal) return fmt::format("Index({})", value);
  const std::size_t place = numbers_.try_emplace(value, numbers_.size()).first->second;
  return signature_.index(fmt::format("n{}", place), value);
}

std::int64_t TileFrame::span(std::size_t axis) const {
  return fused_.patches && axis != patches_.streamed_axis ? fused_.cuts[axis].size : 1;
}

bool TileFrame::is_in_patch(std::size_t axis) const {
  return fused_.patches && (axis + 1 == stencil_.extents.size() || axis == patches_.row_axis);
}

std::string TileFrame::within_tile(std::size_t axis) const {
  if (!is_in_patch(axis)) return "";
  return axis == patches_.row_axis ? " + first_row + r" : " + first_lane + l";
}

void TileFrame::declare(SourceWriter& out) {
  if (!fused_.patches) {
    out.line("Index tile = Index(blockIdx.x) * {} + Index(threadIdx.x);", lone_block);
    out.line("if (tile >= {}) return;", signature_.index("points", points_in(stencil_)));
  } else {
    out.line("Index tile = blockIdx.x;");
    out.line("const Index first_lane = threadIdx.x % 32 * {};", patches_.lanes);
    out.line("Index first_row = threadIdx.x / 32 * {};", patches_.rows);
  }
  for (std::size_t axis = stencil_.extents.size(); axis-- > 0;) {
    const passes::Cut cut =
        fused_.patches ? fused_.cuts[axis] : passes::Cut{.tiles = stencil_.extents[axis]};
    const auto given = [&](std::string_view name, std::int64_t value) {
      return signature_.index(fmt::format("{}{}", name, axis), value);
    };
    const std::string tiles = signature_.divisor(fmt::format("tiles{}", axis), cut.tiles);
    out.line("const Index tile{} = take_digit(tile, {});", axis, tiles);
    if (axis == patches_.streamed_axis) {
      out.line("const Index first_plane = tile{} * {};", axis, given("stride", cut.size));
      out.line("const Index planes = minimum(stride{0}, {1} - first_plane);", axis,
               given("extent", stencil_.extents[axis]));
    } else if (!is_in_patch(axis)) {
      out.line("const Index first{0} = tile{0};", axis);
    } else {
      const std::string stride = given("stride", cut.stride());
      out.line("const Index first{0} = tile{0} * {1} - {2};", axis, stride,
               given("margin", cut.margin));
      out.line("const Index kept_from{0} = tile{0} == 0 ? margin{0} : {1};", axis,
               given("before", cut.before));
      out.line(
          "const Index kept{0} = (tile{0} + 1 < {1}.extent ? before{0} + {2} : {3} - first{0}) - "
          "kept_from{0};",
          axis, tiles, stride, given("extent", stencil_.extents[axis]));
    }
  }
}

std::string TileFrame::planes(std::int64_t warm_up) {
  return fmt::format(
      "for (Index first{0} = first_plane - {1}; first{0} < first_plane + planes; ++first{0})",
      patches_.streamed_axis.value(), warm_up);
}

std::string TileFrame::start(const AxisWindow& window, std::int64_t lead) {
  const std::int64_t offset = window.offset + (window.axis == patches_.streamed_axis ? lead : 0);
  std::string first = fmt::format("first{}", window.axis);
  if (offset != 0) first += " + " + number(offset);
  if (!stencil_.periodic[window.axis]) return first;
  return fmt::format("modulo({}, {})", first, number(stencil_.extents[window.axis]));
}

std::string TileFrame::index(const AxisWindow& window, std::int64_t lead) {
  std::string plain = start(window, lead) + within_tile(window.axis);
  if (is_clear_ || !stencil_.periodic[window.axis] || span(window.axis) == 1) return plain;
  return fmt::format("around({}, {})", plain, number(stencil_.extents[window.axis]));
}

// What is the same for the whole patch goes into a pointer, and the rest is a short way from that.
std::string TileFrame::element(const std::string& array, Windows windows, std::int64_t lead) {
  std::string corner = "0";
  std::string further = "0";
  for (const AxisWindow& window : windows) {
    // With its strides in the source, a patch needs no instruction for any address but its first.
    // One step does not repay a kernel for each length of row.
    const std::string stride = is_in_patch(window.axis) && fused_.depth > 1
                                   ? fmt::format("Index({})", window.stride)
                                   : number(window.stride);
    if (!is_in_patch(window.axis)) {
      corner += fmt::format(" + ({}) * {}", index(window, lead), stride);
    } else if (stencil_.periodic[window.axis] && !is_clear_) {
      further += fmt::format(" + {} * {}", index(window, lead), stride);
    } else {
      const bool is_row = window.axis == patches_.row_axis;
      corner += fmt::format(" + ({} + first_{}) * {}", start(window, lead), is_row ? "row" : "lane",
                            stride);
      further += fmt::format(" + {} * {}", is_row ? 'r' : 'l', stride);
    }
  }
  return fmt::format("({} + ({}))[{}]", array, corner, further);
}

// The conditions along the patch's own axes never change, so their bits are worked out once.
std::string TileFrame::mask(const std::vector<std::pair<std::size_t, std::string>>& conditions) {
  std::vector<std::string> of_rows, of_lanes, of_all;
  for (const auto& [axis, condition] : conditions)
    (!is_in_patch(axis)          ? of_all
     : axis == patches_.row_axis ? of_rows
                                 : of_lanes)
        .push_back(condition);
  std::string points = "~Mask()";
  if (!of_rows.empty() || !of_lanes.empty()) {
    const auto test = [](char variable, const std::vector<std::string>& all) {
      return fmt::format("[&](int {}) {{ return {}; }}", variable,
                         all.empty() ? "true" : all_of(all));
    };
    const std::string made = fmt::format("mask_of<Mask, {}, {}>({}, {})", patches_.rows,
                                         patches_.lanes, test('r', of_rows), test('l', of_lanes));
    const auto place = static_cast<std::size_t>(std::ranges::find(masks_, made) - masks_.begin());
    if (place == masks_.size()) masks_.push_back(made);
    if (is_in_loop_) masks_in_loop_.insert(place);
    points = fmt::format("mask{}", place);
  } else if (of_all.empty()) {
    return "";
  }
  return of_all.empty() ? points : fmt::format("({} ? {} : 0)", all_of(of_all), points);
}

void TileFrame::declare_masks(SourceWriter& out) const {
  out.line("using Mask = {};", patches_.rows * patches_.lanes > 32 ? "u64" : "u32");
  for (std::size_t place = 0; place < masks_.size(); ++place)
    out.line("Mask mask{} = {};", place, masks_[place]);
  std::string hidden = fused_.patches && stencil_.periodic.any() ? " hide(first_row);" : "";
  for (const std::size_t place : masks_in_loop_) hidden += fmt::format(" hide(mask{});", place);
  out.line("const auto begin_turn = [&] {{{} }};", hidden);
}

std::string TileFrame::has(const std::string& mask) const {
  return mask.empty() ? "" : fmt::format("has_bit({}, r * {} + l)", mask, patches_.lanes);
}

std::string TileFrame::inside(Windows windows, std::int64_t lead) {
  std::vector<std::pair<std::size_t, std::string>> conditions;
  for (const AxisWindow& window : windows) {
    const std::size_t axis = window.axis;
    const bool stays_on_grid =
        !is_in_patch(axis) && axis != patches_.streamed_axis && window.offset == 0;
    if (is_clear_ ||
        (window.extent == stencil_.extents[axis] && (stencil_.periodic[axis] || stays_on_grid)))
      continue;
    conditions.emplace_back(
        axis, fmt::format("within({}, {})", index(window, lead), number(window.extent)));
  }
  return mask(conditions);
}

std::string TileFrame::kept(std::int64_t lead) {
  std::vector<std::pair<std::size_t, std::string>> conditions;
  for (std::size_t axis = 0; axis < stencil_.extents.size(); ++axis) {
    if (axis == patches_.streamed_axis)
      conditions.emplace_back(
          axis, fmt::format("within(first{} + {} - first_plane, planes)", axis, lead));
    if (is_in_patch(axis))
      conditions.emplace_back(
          axis, fmt::format("within(-kept_from{0}{1}, kept{0})", axis, within_tile(axis)));
  }
  return mask(conditions);
}

std::string TileFrame::is_covered(Windows windows, std::int64_t lead) {
  std::vector<std::string> conditions;
  for (const AxisWindow& window : windows) {
    conditions.push_back(fmt::format("{0} >= 0 && {0} + {1} <= {2}", start(window, lead),
                                     span(window.axis), number(window.extent)));
  }
  return all_of(conditions);
}

std::string TileFrame::is_touched(Windows windows, std::int64_t lead) {
  std::vector<std::string> conditions;
  for (const AxisWindow& window : windows) {
    const std::string first = start(window, lead);
    const std::string end = fmt::format("{} + {}", first, span(window.axis));
    const std::string extent = number(window.extent);
    conditions.push_back(stencil_.periodic[window.axis]
                             ? fmt::format("({} < {} || {} > {})", first, extent, end,
                                           number(stencil_.extents[window.axis]))
                             : fmt::format("{} < {} && {} > 0", first, extent, end));
  }
  return all_of(conditions);
}

}  // namespace sinter::cuda
