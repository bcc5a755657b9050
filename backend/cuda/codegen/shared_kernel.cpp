#include "backend/cuda/codegen/shared_kernel.hpp"

#include <algorithm>
#include <bit>
#include <numeric>

#include <fmt/format.h>

namespace sinter::cuda {
namespace {

constexpr std::size_t least_capacity = 16;

constexpr std::string_view pattern = R"(SINTER_FN void run_part(
    u32 {own_block},
    {parameters}) {{
{body}}}

struct alignas({alignment}) Part {{
  {fields};
}};

struct Table {{
  u32 first_block[{searched}];
  Part part[{capacity}];
}};
static_assert(sizeof(Table) == {bytes});

{head}(const __grid_constant__ Table table) {{
  int found = 0;
  SINTER_UNROLL for (int step = {searched} / 2; step > 0; step /= 2) {{
    if (blockIdx.x >= table.first_block[found + step]) found += step;
  }}
  const Part& part = table.part[found];
{opening}  run_part(blockIdx.x - table.first_block[found], part.{names});
}}
)";

// Each of the types is aligned to at most the largest power of two in its size.
std::size_t alignment(const Argument& argument) { return argument.size & -argument.size; }

// A row's fields, the most aligned first so that there is no padding between them.
struct Row {
  explicit Row(const KernelBody& body) : order(body.arguments.size()) {
    std::iota(order.begin(), order.end(), std::size_t{0});
    std::ranges::stable_sort(order, std::greater{},
                             [&](std::size_t field) { return alignment(body.arguments[field]); });
    unit = alignment(body.arguments[order[0]]);
    for (const Argument& argument : body.arguments) bytes += argument.size;
    bytes = (bytes + unit - 1) / unit * unit;
  }

  std::vector<std::size_t> order;
  std::size_t unit;
  std::size_t bytes = 0;
};

}  // namespace

std::size_t most_parts(const KernelBody& body) {
  // The list of first blocks is padded to a power of two.
  const std::size_t row = Row(body).bytes + 2 * sizeof(std::uint32_t);
  return std::max<std::size_t>((passes::most_parameter_bytes - 4 * least_capacity) / row, 1);
}

void write_shared_kernel(Generated& kernel, std::string_view head,
                         std::span<const KernelBody> parts) {
  const KernelBody& body = parts[0];
  const Row row(body);
  // Rounding up lets many counts share one kernel.
  const std::size_t searched = std::bit_ceil(std::max(parts.size(), least_capacity));
  const std::size_t capacity = std::min(searched, most_parts(body));
  const std::size_t first_row = searched * sizeof(std::uint32_t);

  kernel.parameters = 1;
  kernel.parameter_bytes = first_row + capacity * row.bytes;
  kernel.grid = {0, body.grid.threads};
  for (std::size_t part = 0; part < searched; ++part) {
    const std::uint32_t first_block = part < parts.size() ? kernel.grid.blocks : ~0U;
    kernel.arguments.push_back({.size = sizeof first_block,
                                .bytes = {{first_block, 0}},
                                .place = part * sizeof first_block});
    if (part >= parts.size()) continue;
    kernel.grid = Grid::of(std::int64_t{first_block} + parts[part].grid.blocks, body.grid.threads);
    for (std::size_t place = first_row + part * row.bytes; const std::size_t field : row.order) {
      Argument& argument = kernel.arguments.emplace_back(parts[part].arguments[field]);
      argument.place = std::exchange(place, place + argument.size);
    }
  }

  std::vector<std::string_view> fields;
  std::vector<std::string_view> names;
  for (std::size_t field = 0; field < row.order.size(); ++field) {
    fields.emplace_back(body.declarations[row.order[field]]);
    names.push_back(name_in(body.declarations[field]));
  }
  using fmt::arg;
  kernel.function += fmt::format(
      fmt::runtime(pattern), arg("own_block", own_block),
      arg("parameters", fmt::join(body.declarations, ",\n    ")), arg("body", body.text),
      arg("alignment", row.unit), arg("fields", fmt::join(fields, ";\n  ")),
      arg("searched", searched), arg("capacity", capacity), arg("bytes", kernel.parameter_bytes),
      arg("head", head), arg("opening", opening()), arg("names", fmt::join(names, ", part.")));
}

}  // namespace sinter::cuda
