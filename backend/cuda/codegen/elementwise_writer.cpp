#include "backend/cuda/codegen/elementwise_writer.hpp"

#include "backend/cuda/source/coordinates.hpp"
#include "backend/cuda/source/section_writer.hpp"

namespace sinter::cuda {
namespace {

using graph::ceil_div;

std::string chunk_count(KernelText& text) {
  return text.signature.index("chunks", kept_steps(text.kernel, text.schedule));
}

// Blocks take the chunks in order.
SectionShape in_runs(KernelText& text) {
  const passes::GpuSchedule& schedule = text.schedule;
  SectionShape shape{.items = schedule.items,
                     .lanes = schedule.lanes,
                     .ragged = schedule.ragged,
                     .position = fmt::format("(Index({}) * {} + i) * {} + Index(threadIdx.x)",
                                             text.block, schedule.items, schedule.kept_threads),
                     .in_range = "at < " + chunk_count(text),
                     .write_coordinates = [&] { write_kept_coordinates(text, "at"); }};
  if (schedule.layout != passes::LaneLayout::flat) return shape;
  shape.write_coordinates = [&] {
    if (!schedule.ragged) return;
    text.out.line("const Valid<1, Index> valid = {{0, {} - at * {}}};",
                  text.signature.index("elements", text.kernel.rows()), schedule.lanes);
  };
  shape.write_lane_coordinates = [&] {
    text.out.line("Index element = at * {} + l;", schedule.lanes);
    write_kept_coordinates(text, "element");
  };
  return shape;
}

// Finds the block's corner. A thread keeps its place along the lane axis, and its items go across.
SectionShape in_tiles(KernelText& text) {
  const passes::Kernel& kernel = text.kernel;
  const passes::GpuSchedule& schedule = text.schedule;
  const auto [across, width] = schedule.tile.value();
  const std::size_t along = kernel.lane_axis();
  const auto take_digit = [&](std::size_t axis, std::int64_t count) {
    return fmt::format("take_digit(block, {})",
                       text.signature.divisor(fmt::format("blocks{}", axis), count));
  };
  const std::int64_t steps = steps_along(kernel, schedule, along);
  text.out.line("Index block = {};", text.block);
  text.out.line("const Index origin{} = {} * {};", along, take_digit(along, ceil_div(steps, width)),
                schedule.tile_width());
  text.out.line("const Index origin{} = {} * {};", across,
                take_digit(across, ceil_div(kernel.extents[across], schedule.tile_height())),
                schedule.tile_height());
  for (std::size_t axis = along; axis-- > 0;) {
    if (axis != across) write_coordinate(text, axis, take_digit(axis, kernel.extents[axis]));
  }
  text.out.line("const Index step = origin{} / {} + Index(threadIdx.x % {});", along,
                schedule.lanes, width);
  write_coordinate(text, along, "step");
  return {.items = schedule.items,
          .lanes = schedule.lanes,
          .ragged = schedule.ragged,
          .position = fmt::format("origin{} + Index(threadIdx.x / {}) + i * {}", across, width,
                                  schedule.kept_threads / width),
          .in_range = fmt::format("(step < {}) & (at < {})", text.signature.index("steps", steps),
                                  text.extent(across)),
          .write_coordinates = [&text, axis = across] { write_coordinate(text, axis, "at"); }};
}

// One batch of a loop in which every block visits every element.
SectionShape in_order(KernelText& text) {
  return {.items = text.schedule.items,
          .lanes = 1,
          .position = "first + i * 32 + Index(threadIdx.x)",
          .in_range = "at < " + chunk_count(text),
          .write_coordinates = [&] {
            text.out.line("const u32 warp = first_lanes({} - first - i * 32);", chunk_count(text));
            write_kept_coordinates(text, "at");
          }};
}

}  // namespace

void write_elementwise(KernelText& text) {
  const std::vector<passes::Section> sections = passes::sections(text.kernel, true);
  Addressing addressing(text);
  SectionWriter code(text, addressing, sections);
  // Idle threads run the uniform section too, and a lone result may overwrite an index in it.
  if (text.kernel.rows() == 1 && text.kernel.follows_indices())
    text.out.line("if (threadIdx.x > 0) return;");
  code.write(sections[0], {});
  if (text.kernel.in_order) {
    const auto each_batch =
        text.out.block(fmt::format("for (Index first = 0; first < {}; first += {})",
                                   chunk_count(text), text.schedule.items * passes::warp_size));
    return code.write(sections[1], in_order(text));
  }
  const SectionShape shape = text.schedule.tile ? in_tiles(text) : in_runs(text);
  addressing.stage_in();
  code.write(sections[1], shape);
}

}  // namespace sinter::cuda
