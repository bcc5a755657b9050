#include "calls/recurrence/tiling.hpp"

#include <algorithm>
#include <bit>
#include <cstdlib>

namespace sinter::cuda::prelude {
extern const std::string_view recurrence_steps;
extern const std::string_view line_tiles;
}  // namespace sinter::cuda::prelude

namespace sinter::calls {
namespace {

using namespace cuda;
using std::int64_t;

constexpr int64_t sector_bytes = 32;

int64_t power_of_two_from(int64_t n) {
  return static_cast<int64_t>(std::bit_ceil(static_cast<std::uint64_t>(n)));
}

int64_t power_of_two_within(int64_t n) { return power_of_two_from(n + 1) / 2; }

// How many interleaved lines make a tile's unit, if they are too few to fill sectors side by side.
int64_t narrow_run(const Lines& lines) {
  const int64_t bytes = lines.neighbours() * std::max<int64_t>(itemsize(lines.dtype), 4);
  return lines.are_interleaved() && bytes < 2 * sector_bytes ? lines.neighbours() : 1;
}

// As in `LinesOf`.
int64_t run_of(const Lines::Strided& array, const Lines& lines, const Tiling& tiling) {
  if (array.along == 0) return 0;
  if (array.is_interleaved()) return narrow_run(lines) > 1 ? narrow_run(lines) : 0;
  const bool is_shared = array.to_next_line() == 0 && tiling.width >= 8;
  return is_shared || tiling.items == 1 ? 0 : 1;
}

// The distance between lines in shared memory, which puts a warp's stretches in different banks.
int64_t pitch_of(const Tiling& tiling, DType dtype) {
  const int64_t banks = 128 / std::max<int64_t>(itemsize(dtype), 4);
  const int64_t span = tiling.parts * tiling.items;
  if (tiling.width >= banks) return span | 1;
  return span + ((banks / tiling.width - tiling.parts) * tiling.items & (banks - 1));
}

// Tiles reach a little beyond the ends, so 32 bits must leave a margin.
bool needs_wide_index(const Lines& lines) {
  return std::ranges::any_of(lines.arrays, [&](const Lines::Strided& array) {
    int64_t reach = (lines.length - 1) * std::abs(array.along);
    for (std::size_t axis = 0; axis < lines.batch.size(); ++axis)
      reach += (lines.batch[axis] - 1) * std::abs(array.across[axis]);
    return reach >= (int64_t{1} << 31) - (1 << 24);
  });
}

}  // namespace

Tiling tiling_for(const Lines& lines, BlockSize most, int64_t run_bytes) {
  const int64_t unit = narrow_run(lines);
  const int64_t side_by_side = std::clamp<int64_t>(run_bytes / itemsize(lines.dtype), 1, 32);
  const int64_t all = unit * power_of_two_from(lines.count / unit);
  const int64_t least = unit > 1 || !lines.are_interleaved() ? unit : std::min(side_by_side, all);
  Tiling tiling{lines.count, lines.length, 0, 0, 0};
  tiling.parts = std::min(power_of_two_from(ceil_div(lines.length, most.items)),
                          power_of_two_within(most.threads / least));
  tiling.width = std::min(most.threads / tiling.parts / unit * unit, all);
  tiling.items = std::min(ceil_div(lines.length, tiling.parts), most.items);
  // An odd count keeps the threads' elements in different banks of shared memory.
  const auto is_staged = [&](const Lines::Strided& array) {
    return run_of(array, lines, tiling) != 0;
  };
  if (std::ranges::any_of(lines.arrays, is_staged)) tiling.items |= 1;
  return tiling;
}

std::string describe(const Tiling& tiling) {
  return fmt::format("tiles of {} line{} by {} x {}", tiling.width, tiling.width > 1 ? "s" : "",
                     tiling.parts, tiling.items);
}

LinesKernel::LinesKernel(const Lines& lines, const passes::Step& step)
    : signature(needs_wide_index(lines)),
      lines_(lines),
      workspace_(step.workspace.value_or(passes::SlotId())) {}

// Arrays with equal strides share the parameters, and so the arithmetic.
std::string LinesKernel::stride(int64_t value) {
  if (value == 0 || value == 1) return std::to_string(value);
  const auto place = std::ranges::find(strides_, value) - strides_.begin();
  if (place == std::ssize(strides_)) strides_.push_back(value);
  return signature.index(fmt::format("stride{}", place), value);
}

void LinesKernel::declare_arrays(std::span<const std::string_view> names, const Tiling* tiling) {
  for (std::size_t i = 0; i < names.size(); ++i) {
    const Lines::Strided& array = lines_.arrays[i];
    const std::string element =
        fmt::format("{}{}", i + 1 < names.size() ? "const " : "", type_name(lines_.dtype));
    body.line("const auto {} = recurrence::lines_of<{}, {}>([=](Index line, Index i) -> {}& {{",
              names[i], tiling ? run_of(array, lines_, *tiling) : 0, array.along == 0, element);
    body.line("  Index at = i * {};", stride(array.along));
    for (std::size_t axis = lines_.batch.size() - 1; axis > 0; --axis) {
      const std::string extent =
          signature.divisor(fmt::format("extent{}", axis), lines_.batch[axis]);
      body.line("  at += take_digit(line, {}) * {};", extent, stride(array.across[axis]));
    }
    const std::string data =
        signature.pointer(element, fmt::format("{}_data", names[i]), address(array.where));
    body.line("  return {}[at + line * {}];", data, stride(array.across[0]));
    body.line("}});");
  }
}

void LinesKernel::declare_tile(const Tiling& tiling, int64_t summary_bytes,
                               std::string_view block) {
  const int64_t pitch = pitch_of(tiling, lines_.dtype);
  const int64_t room =
      tiling.width * std::max(pitch * itemsize(lines_.dtype), tiling.parts * 3 / 2 * summary_bytes);
  body.line("__shared__ __align__(16) u8 room[{}];", room);
  body.line("using Tile = recurrence::Tile<Index, {}, {}, {}, {}, {}>;", tiling.width, tiling.parts,
            tiling.items, pitch, room);
  body.line("Index number = {};", block);
  if (tiling.tiles() == 1) {
    body.line("const Index group = number;");
    body.line("number = 0;");
  } else {
    body.line("const Index group = take_digit(number, {});",
              signature.divisor("groups", tiling.groups()));
  }
  const std::string lines = signature.index("lines", tiling.lines);
  body.line("const Tile tile = {{room, {}, {}, group, number}};", lines,
            signature.index("length", tiling.length));
}

std::string LinesKernel::scratch(std::string_view type, std::string name, int64_t offset) {
  return signature.pointer(
      type, std::move(name),
      {.kind = Argument::Kind::workspace, .workspace = workspace_, .offset = offset});
}

Generated LinesKernel::finish(std::string_view name, std::initializer_list<std::string_view> own,
                              int64_t blocks, int64_t threads) {
  std::vector files{prelude::recurrence_steps, prelude::line_tiles};
  files.insert(files.end(), own);
  return call_kernel(name, std::move(files), Grid::of(blocks, threads), body, signature);
}

}  // namespace sinter::calls
