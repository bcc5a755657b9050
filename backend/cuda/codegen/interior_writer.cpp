#include "backend/cuda/codegen/interior_writer.hpp"

#include "backend/cuda/source/section_writer.hpp"

namespace sinter::cuda {
namespace {

// For the one point whose coordinates are in scope.
void write_point(KernelText& text) {
  const std::vector<passes::Section> sections = passes::sections(text.kernel, true);
  Addressing addressing(text);
  SectionWriter code(text, addressing, sections);
  for (const passes::Section& section : sections) code.write(section, {});
}

}  // namespace

std::int64_t write_interior(KernelText& text, std::span<const int> threads) {
  text.is_in_patches = true;
  text.out.line("Index block = {};", text.block);
  std::int64_t blocks = 1;
  int inner_threads = 1;
  for (std::size_t axis = threads.size(); axis-- > 0;) {
    const std::int64_t count = graph::ceil_div(text.kernel.extents[axis], threads[axis]);
    const std::string place =
        axis == 0 ? "block"
                  : fmt::format("take_digit(block, {})",
                                text.signature.divisor(fmt::format("blocks{}", axis), count));
    text.out.line("const Index c{0} = {1} * {2} + Index(threadIdx.x / {3} % {2});", axis, place,
                  threads[axis], inner_threads);
    text.out.line("if (c{} >= {}) return;", axis, text.extent(axis));
    blocks *= count;
    inner_threads *= threads[axis];
  }
  if (inner_threads < text.schedule.block_threads())
    text.out.line("if (threadIdx.x >= {}) return;", inner_threads);
  write_point(text);
  return blocks;
}

// Along each axis come first the slabs that lie wholly outside the interior, and then the frames
// of the others.
void write_frame(KernelText& text, const passes::Points& interior) {
  const std::vector<std::int64_t>& extents = text.kernel.extents;
  std::int64_t whole = text.kernel.rows();
  std::int64_t inside = interior.size();
  text.out.line("FrameWalk<Index> walk = {{Index({}) * {} + Index(threadIdx.x)}};", text.block,
                text.schedule.block_threads());
  text.out.line("if (walk.at >= {}) return;", text.signature.index("points", whole - inside));
  for (std::size_t axis = 0; axis < extents.size(); ++axis) {
    const auto named = [&](std::string_view name) { return fmt::format("{}{}", name, axis); };
    whole /= extents[axis];
    inside /= interior.extents[axis];
    text.out.line(
        "const Index c{} = walk.next({}, {}, {}, {}, {});", axis,
        text.signature.index(named("first"), interior.first[axis]),
        text.signature.index(named("inside"), interior.extents[axis]), text.extent(axis),
        text.signature.divisor(named("slab"), whole),
        text.signature.divisor(named("frame"), std::max<std::int64_t>(whole - inside, 1)));
  }
  write_point(text);
}

}  // namespace sinter::cuda
