#include "backend/cuda/codegen/joined_body.hpp"

#include <algorithm>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "backend/cuda/source/source_writer.hpp"

namespace sinter::cuda {

KernelBody join(std::vector<KernelBody> parts, const std::vector<bool>& waits,
                std::string_view block, std::string& functions) {
  KernelBody whole{{}, {}, {}, {0, parts[0].grid.threads}};
  const auto add = [&](std::string declaration, const Argument& argument) {
    whole.declarations.push_back(std::move(declaration));
    whole.arguments.push_back(argument);
  };
  const bool in_turn = std::ranges::count(waits, true) > 0;
  const std::string done = fmt::format("counters + {}", passes::most_split_blocks);
  if (in_turn) add("u32* counters", {Argument::Kind::counters});

  SourceWriter out;
  out.line("const u32 block = {};", block);
  std::string awaited;
  for (std::size_t number = 0; number < parts.size(); ++number) {
    const KernelBody& part = parts[number];
    functions += fmt::format("SINTER_FN void part{}(\n    u32 {},\n    {}) {{\n{}}}\n\n", number,
                             own_block, fmt::join(part.declarations, ",\n    "), part.text);
    std::vector<std::string> names;
    for (std::size_t i = 0; i < part.arguments.size(); ++i) {
      const std::string& declaration = part.declarations[i];
      names.push_back(fmt::format("{}_of{}", name_in(declaration), number));
      add(fmt::format("{}_of{}", declaration, number), part.arguments[i]);
    }
    const std::string first = number == 0 ? "0" : fmt::format("end{}", number - 1);
    whole.grid = Grid::of(std::int64_t{whole.grid.blocks} + part.grid.blocks, whole.grid.threads);
    add(fmt::format("u32 end{}", number), {.size = 4, .bytes = {{whole.grid.blocks, 0}}});
    const auto if_own =
        out.block(fmt::format("{}if (block < end{})", number > 0 ? "else " : "", number));
    if (waits[number]) awaited = first;
    if (!awaited.empty()) out.line("await_turn({}, {});", done, awaited);
    out.line("part{}(block - {}, {});", number, first, fmt::join(names, ", "));
  }
  if (in_turn) out.line("end_turn({});", done);
  whole.text = out.text();
  return whole;
}

}  // namespace sinter::cuda
