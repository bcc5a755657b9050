#include "backend/cuda/source/coordinates.hpp"

#include <fmt/format.h>

namespace sinter::cuda {
namespace {

using passes::LaneLayout;

// How far the anchor's line starts past an aligned address.
std::string misalignment(KernelText& text) {
  const passes::Affine& address = text.kernel[anchor(text.kernel).value()].address;
  const int lanes = text.schedule.lanes;
  const std::string start = text.signature.index("misalignment", address.offset.residue(lanes));
  return fmt::format("(({} + {}) & {})", start,
                     strided_offset(text, address, false, text.kernel.lane_axis()), lanes - 1);
}

// A row in the padding repeats the last true one, since its threads must stay for the barriers.
// Returns whether that has declared the coordinate.
bool skip_padding(KernelText& text, std::size_t axis, std::string_view step) {
  if (axis >= text.kernel.kept_axes || text.kernel.traversal == passes::Traversal::elementwise) {
    const int lanes = axis == text.kernel.lane_axis() ? text.schedule.lanes : 1;
    text.out.line("if ({} * {} >= {}) continue;", step, lanes, text.extent(axis));
    return false;
  }
  text.out.line("live &= {} < {};", step, text.extent(axis));
  text.out.line("const Index c{} = minimum({}, {} - 1);", axis, step, text.extent(axis));
  return true;
}

}  // namespace

void write_coordinates(KernelText& text, std::string_view position, std::size_t first,
                       std::size_t end) {
  for (std::size_t axis = end - 1; axis > first; --axis) {
    const std::string steps = text.signature.divisor(fmt::format("steps{}", axis),
                                                     steps_along(text.kernel, text.schedule, axis));
    text.out.line("const Index step{} = take_digit({}, {});", axis, position, steps);
  }
  write_coordinate(text, first, position);
  for (std::size_t axis = first + 1; axis < end; ++axis) {
    write_coordinate(text, axis, fmt::format("step{}", axis));
  }
}

void write_kept_coordinates(KernelText& text, std::string_view position) {
  write_coordinates(text, position, 0, text.kernel.kept_axes);
}

void write_reduced_coordinates(KernelText& text, std::string_view position) {
  write_coordinates(text, position, text.kernel.kept_axes, text.kernel.extents.size());
}

void write_coordinate(KernelText& text, std::size_t axis, std::string_view step) {
  const passes::GpuSchedule& schedule = text.schedule;
  if (text.kernel.length(axis).varies() && skip_padding(text, axis, step)) return;
  if (axis != text.kernel.lane_axis() || schedule.lanes == 1 ||
      schedule.layout == LaneLayout::flat) {
    return text.out.line("const Index c{} = {};", axis, step);
  }
  const int gap = schedule.lane_gap();
  const bool peeled = schedule.layout == LaneLayout::peeled;
  if (gap > 1) {
    text.out.line("const Index c{0} = ({1} & -{2}) * {3} + ({1} & {4});", axis, step, gap,
                  schedule.lanes, gap - 1);
  } else {
    text.out.line("const Index c{} = {} * {}{};", axis, step, schedule.lanes,
                  peeled ? " - " + misalignment(text) : "");
  }
  if (!schedule.ragged) return;
  std::string first = peeled ? fmt::format("-c{}", axis) : "0";
  std::string end = fmt::format("{} - c{}", text.extent(axis), axis);
  if (schedule.sure_items > 0 && is_one_line(text.kernel)) {
    if (peeled) first = fmt::format("i > 0 ? 0 : {}", first);
    end = fmt::format("i < {} ? {} : {}", schedule.sure_items, schedule.lanes, end);
  }
  text.out.line("const Valid<{}, Index> valid = {{{}, {}}};", gap, first, end);
}

std::string strided_offset(KernelText& text, const passes::Affine& address, bool with_lane,
                           std::optional<std::size_t> skipped) {
  const int gap = text.schedule.lane_gap();
  with_lane = with_lane && text.schedule.layout != LaneLayout::flat;
  std::vector<std::string> terms;
  for (std::size_t axis = 0; axis < address.strides.size(); ++axis) {
    if (axis == skipped || address.strides[axis] == 0) continue;
    std::string coordinate = fmt::format("c{}", axis);
    if (with_lane && axis == text.kernel.lane_axis()) {
      coordinate = fmt::format("({} + l{})", coordinate, gap > 1 ? fmt::format(" * {}", gap) : "");
    }
    const std::string stride = text.signature.stride(address, axis);
    terms.push_back(stride == "1" ? coordinate : fmt::format("{} * {}", coordinate, stride));
  }
  return terms.empty() ? "0" : fmt::format("{}", fmt::join(terms, " + "));
}

}  // namespace sinter::cuda
