#include "backend/cuda/batch_norm_repair.hpp"

#include <cmath>

#include <fmt/format.h>

#include "backend/cuda/kernel_body.hpp"
#include "backend/cuda/prelude.hpp"
#include "backend/cuda/signature.hpp"
#include "backend/cuda/source_writer.hpp"

namespace sinter::cuda {

std::optional<Generated> batch_norm_repair(const passes::Step& step) {
  using Pass = graph::BatchNorm::Pass;
  constexpr int threads = 512;
  const auto* call = std::get_if<passes::LayerStep>(&step.work);
  const auto* norm = call ? std::get_if<graph::BatchNorm>(&call->layer.call) : nullptr;
  if (!norm) return std::nullopt;
  const passes::Layer& layer = call->layer;
  const DType statistics = graph::compute_dtype(layer.dtype);
  const std::int64_t channels = layer.result[norm->axis];

  // The first result is like x, and the others have one element a channel.
  Signature signature(false);
  std::vector<std::string> arguments;
  for (const auto& [array, layout] : call->arrays) {
    const std::size_t place = arguments.size();
    const bool is_like_x = place < layer.operands.size() ? layer.operands[place].size() > 1
                                                         : place == layer.operands.size();
    arguments.push_back(signature.pointer(
        type_name(is_like_x ? layer.dtype : statistics), fmt::format("array{}", place),
        {.kind = Argument::Kind::array, .array = array, .offset = layout.offset}));
  }
  if (norm->pass != Pass::backward) {
    const double eps = norm->pass == Pass::training ? std::sqrt(norm->eps) : norm->eps;
    arguments.push_back(
        signature.number("eps", passes::Number{graph::make_literal(eps, statistics), statistics}));
  }

  SourceWriter out;
  const graph::AxisSet later = ~graph::AxisSet() << (norm->axis + 1);
  const std::string count = signature.index("count", graph::element_count(layer.result) / channels);
  const std::string across = signature.index("channels", channels);
  out.line("const Channel<{}, {}, {}> channel = {{{}, {}, {}}};", type_name(layer.dtype),
           type_name(statistics), threads, count, across,
           signature.divisor("inner", graph::element_count(layer.result, later)));
  constexpr std::string_view passes[] = {"train", "infer", "differentiate"};
  out.line("channel.{}({});", passes[static_cast<std::size_t>(norm->pass)],
           fmt::join(arguments, ", "));

  Generated kernel{.entry_point = "sinter_batch_norm_repair",
                   .function = "using Index = i32;\n\n",
                   .arguments = {},
                   .preludes = {prelude::types, prelude::real, prelude::prelude, prelude::combiners,
                                prelude::merging, prelude::batch_norm},
                   .grid = Grid::of(channels, threads)};
  write_kernel(
      kernel, head_of(kernel, 0),
      {out.text(), signature.take_declarations(), signature.take_arguments(), kernel.grid});
  return kernel;
}

}  // namespace sinter::cuda
