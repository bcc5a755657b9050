#include "calls/sort/kernels.hpp"

#include <fmt/format.h>

#include "backend/cuda/codegen/kernel_body.hpp"
#include "backend/cuda/codegen/signature.hpp"
#include "backend/cuda/codegen/source_writer.hpp"
#include "backend/cuda/prelude/prelude.hpp"

namespace sinter::cuda {
namespace {

using graph::ceil_div;
using passes::SortStep;

constexpr int threads = SortStep::Merging::threads;

class SortWriter {
 public:
  explicit SortWriter(const passes::Step& step)
      : sort_(std::get<SortStep>(step.work)),
        workspace_(step.workspace.value_or(passes::SlotId())),
        type_(type_name(sort_.dtype == bool_ ? uint8 : sort_.dtype)),
        tile_(std::int64_t{threads} * sort_.merging.items),
        tiles_(ceil_div(sort_.length, tile_)) {}

  Generated sort_tiles() const {
    Signature signature(false);
    const Argument source{.kind = Argument::Kind::array,
                          .array = sort_.source.base,
                          .offset = sort_.source.layout.offset};
    const std::vector arguments{signature.pointer(fmt::format("const {}", type_), "from", source),
                                sequence(signature, "to", 0),
                                signature.integer("lines", sort_.lines),
                                signature.integer("length", sort_.length),
                                signature.index("team", sort_.merging.team),
                                signature.divisor("tiles", tiles_),
                                signature.divisor("run", tile_),
                                signature.divisor("last_run", sort_.length - (tiles_ - 1) * tile_)};
    const std::int64_t groups = ceil_div(sort_.lines, threads / sort_.merging.team);
    return kernel("sort_tiles", signature, arguments, groups * tiles_);
  }

  Generated merge_runs(int pass) const {
    Signature signature(false);
    const std::vector<std::string> arguments{
        sequence(signature, "from", pass - 1),         sequence(signature, "to", pass),
        signature.integer("length", sort_.length),     signature.divisor("tiles", tiles_),
        signature.index("run_tiles", 1 << (pass - 1)), "shares"};
    return kernel("merge_runs", signature, arguments, sort_.lines * tiles_);
  }

 private:
  // What a pass writes. Passes take turns with two places, such that the last writes the result.
  std::string sequence(Signature& signature, const std::string& name, int pass) const {
    const int to_come = sort_.merging.passes - pass;
    const Argument result{.kind = Argument::Kind::array, .array = sort_.result};
    const auto scratch = [&](std::int64_t copies) {
      return Argument{.kind = Argument::Kind::workspace,
                      .workspace = workspace_,
                      .offset = copies * sort_.key_bytes()};
    };
    Argument keys = to_come % 2 == 0 ? result : scratch(0);
    Argument positions;
    if (sort_.sort.gives_positions) {
      keys = to_come == 0 ? Argument() : scratch(to_come % 2);
      positions = to_come % 2 == 0 ? result : scratch(2);
    }
    const std::string keys_name = signature.pointer(type_, name + "_keys", keys);
    return fmt::format("{{{}, {}}}", keys_name,
                       signature.pointer("i64", name + "_positions", positions));
  }

  Generated kernel(std::string_view function, Signature& signature,
                   const std::vector<std::string>& arguments, std::int64_t blocks) const {
    SourceWriter body;
    body.line("__shared__ {} keys[{}];", type_, tile_ + 1);
    body.line("__shared__ u16 places[{}];", sort_.sort.gives_positions ? tile_ : 1);
    body.line("__shared__ i64 shares[2];");
    body.line("Sorter<{}, {}, {}, {}, {}> sorter = {{keys, places}};", type_, sort_.sort.descending,
              sort_.sort.gives_positions, threads, sort_.merging.items);
    body.line("sorter.{}({});", function, fmt::join(arguments, ", "));
    Generated generated{.entry_point = fmt::format("sinter_{}", function),
                        .function = "using Index = i32;\n\n",
                        .arguments = {},
                        .preludes = {prelude::types, prelude::real, prelude::order,
                                     prelude::prelude, prelude::sorting},
                        .grid = Grid::of(blocks, threads)};
    write_kernel(
        generated, head_of(generated, 0),
        {body.text(), signature.take_declarations(), signature.take_arguments(), generated.grid});
    return generated;
  }

  const SortStep& sort_;
  passes::SlotId workspace_;
  std::string_view type_;
  std::int64_t tile_;
  std::int64_t tiles_;  // Of one line.
};

}  // namespace

std::vector<Generated> sort_kernels(const passes::Step& step) {
  const SortWriter writer(step);
  std::vector<Generated> kernels{writer.sort_tiles()};
  for (int pass = 1; pass <= std::get<SortStep>(step.work).merging.passes; ++pass) {
    kernels.push_back(writer.merge_runs(pass));
  }
  return kernels;
}

}  // namespace sinter::cuda
