#include "backend/cuda/steps/tile_frame.hpp"

#include <fmt/format.h>

#include "passes/ir/gpu_schedule.hpp"

namespace sinter::cuda {
namespace {

using passes::Window;

constexpr int lone_block = 128;  // Threads, where each has one point.

std::int64_t points_in(const passes::Stencil& stencil) {
  std::int64_t points = 1;
  for (const std::int64_t extent : stencil.extents) points *= extent;
  return points;
}

}  // namespace

std::string all_of(const std::vector<std::string>& conditions) {
  std::string all;
  for (const std::string& condition : conditions) {
    if (!condition.empty()) all.append(all.empty() ? "" : " && ").append(condition);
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

std::string TileFrame::within_tile(std::size_t axis) const {
  if (!fused_.patches) return "";
  if (axis + 1 == stencil_.extents.size()) return " + first_lane + l";
  return axis == patches_.row_axis ? " + first_row + r" : "";
}

void TileFrame::declare(SourceWriter& out) {
  if (!fused_.patches) {
    out.line("Index tile = Index(blockIdx.x) * {} + Index(threadIdx.x);", lone_block);
    out.line("if (tile >= {}) return;", signature_.index("points", points_in(stencil_)));
  } else {
    out.line("Index tile = blockIdx.x;");
    out.line("const Index first_lane = threadIdx.x % 32 * {};", patches_.lanes);
    out.line("const Index first_row = threadIdx.x / 32 * {};", patches_.rows);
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
    } else if (within_tile(axis).empty()) {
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

std::string TileFrame::start(const Window& window, std::int64_t lead) {
  const std::int64_t offset = window.offset + (window.axis == patches_.streamed_axis ? lead : 0);
  std::string first = fmt::format("first{}", window.axis);
  if (offset != 0) first += " + " + number(offset);
  if (!stencil_.periodic[window.axis]) return first;
  return fmt::format("modulo({}, {})", first, number(stencil_.extents[window.axis]));
}

std::string TileFrame::index(const Window& window, std::int64_t lead) {
  const std::string plain = start(window, lead) + within_tile(window.axis);
  if (is_clear_ || !stencil_.periodic[window.axis] || span(window.axis) == 1) return plain;
  return fmt::format("around({}, {})", plain, number(stencil_.extents[window.axis]));
}

std::string TileFrame::is_inside(Windows windows, std::int64_t lead) {
  std::vector<std::string> conditions;
  for (const Window& window : windows) {
    const bool is_whole = window.extent == stencil_.extents[window.axis];
    const bool stays_on_grid = span(window.axis) == 1 && window.axis != patches_.streamed_axis;
    if (is_clear_ ||
        (is_whole && (stencil_.periodic[window.axis] || (stays_on_grid && window.offset == 0))))
      continue;
    conditions.push_back(fmt::format("within({}, {})", index(window, lead), number(window.extent)));
  }
  return all_of(conditions);
}

std::string TileFrame::address(Windows windows, std::int64_t lead) {
  std::vector<std::string> parts;
  for (const Window& window : windows)
    parts.push_back(fmt::format("({}) * {}", index(window, lead), number(window.stride)));
  return parts.empty() ? "0" : fmt::to_string(fmt::join(parts, " + "));
}

std::string TileFrame::is_kept(std::int64_t lead) {
  std::vector<std::string> conditions;
  for (std::size_t axis = 0; axis < stencil_.extents.size(); ++axis) {
    if (axis == patches_.streamed_axis) {
      conditions.push_back(fmt::format("within(first{} + {} - first_plane, planes)", axis, lead));
    } else if (!within_tile(axis).empty()) {
      conditions.push_back(
          fmt::format("within(-kept_from{0}{1}, kept{0})", axis, within_tile(axis)));
    }
  }
  return all_of(conditions);
}

std::string TileFrame::is_covered(Windows windows, std::int64_t lead) {
  std::vector<std::string> conditions;
  for (const Window& window : windows) {
    conditions.push_back(fmt::format("{0} >= 0 && {0} + {1} <= {2}", start(window, lead),
                                     span(window.axis), number(window.extent)));
  }
  return all_of(conditions);
}

std::string TileFrame::is_touched(Windows windows, std::int64_t lead) {
  std::vector<std::string> conditions;
  for (const Window& window : windows) {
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
