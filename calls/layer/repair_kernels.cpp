#include "calls/layer/repair_kernels.hpp"

#include <cmath>

#include <fmt/format.h>

#include "backend/cuda/codegen/kernel_body.hpp"
#include "backend/cuda/codegen/signature.hpp"
#include "backend/cuda/codegen/source_writer.hpp"
#include "backend/cuda/prelude/prelude.hpp"

namespace sinter::cuda {
namespace {

constexpr int threads = 512;

// cuDNN takes no array of 2^31 elements, so indices have 32 bits.
class RepairWriter {
 public:
  explicit RepairWriter(const passes::LayerStep& step) : step_(step), layer_(step.layer) {}

  Generated batch_norm(const graph::BatchNorm& norm) {
    using Pass = graph::BatchNorm::Pass;
    const DType statistics = graph::compute_dtype(layer_.dtype);
    const std::int64_t channels = layer_.result[norm.axis];
    const graph::AxisSet later = ~graph::AxisSet() << (norm.axis + 1);
    const std::vector fields{
        signature_.index("count", graph::element_count(layer_.result) / channels),
        signature_.index("channels", channels),
        signature_.divisor("inner", graph::element_count(layer_.result, later))};
    out_.line("const Channel<{}, {}, {}> channel = {{{}}};", type_name(layer_.dtype),
              type_name(statistics), threads, fmt::join(fields, ", "));
    std::vector<std::string> arguments;
    for (std::size_t place = 0; place < step_.arrays.size(); ++place) {
      // The first result is like x, and the others have one element a channel.
      const std::size_t operands = layer_.operands.size();
      const bool is_like_x =
          place < operands ? layer_.operands[place].size() > 1 : place == operands;
      arguments.push_back(array(place, is_like_x ? layer_.dtype : statistics));
    }
    if (norm.pass != Pass::backward) {
      const double eps = norm.pass == Pass::training ? std::sqrt(norm.eps) : norm.eps;
      arguments.push_back(signature_.number(
          "eps", passes::Number{graph::make_literal(eps, statistics), statistics}));
    }
    constexpr std::string_view passes[] = {"train", "infer", "differentiate"};
    out_.line("channel.{}({});", passes[static_cast<std::size_t>(norm.pass)],
              fmt::join(arguments, ", "));
    return finished("batch_norm", channels);
  }

  // An axis that has no window is one whose window is a single element.
  Generated mean_pool(const graph::Pooling& pooling) {
    constexpr std::int64_t results_per_thread = 8;
    const Shape& input = layer_.operands[0];
    std::vector<graph::Slide> slides = pooling.sliding.slides;
    slides.insert(pooling.sliding.channels_last ? slides.end() : slides.begin(), {1, 1, 0, 1});
    slides.insert(slides.begin(), {1, 1, 0, 1});
    std::vector<std::string> axes;
    for (std::size_t axis = 0; axis < slides.size(); ++axis) {
      const auto index = [&](const char* name, std::int64_t value) {
        return signature_.index(fmt::format("{}{}", name, axis), value);
      };
      const std::vector fields{index("extent", input[axis]), index("places", layer_.result[axis]),
                               index("window", slides[axis].window),
                               index("stride", slides[axis].stride),
                               index("padding", slides[axis].padding)};
      axes.push_back(fmt::format("{{{}}}", fmt::join(fields, ", ")));
    }
    const std::int64_t results = graph::element_count(layer_.result);
    out_.line("const Slide slides[] = {{{}}};", fmt::join(axes, ", "));
    const std::vector arguments{array(0, layer_.dtype), array(1, layer_.dtype),
                                signature_.index("results", results)};
    out_.line("repair_means<{}>(slides, {}, {});", results_per_thread,
              pooling.kind == graph::Pooling::Kind::mean_with_padding, fmt::join(arguments, ", "));
    return finished("avg_pool", graph::ceil_div(results, threads * results_per_thread));
  }

 private:
  std::string array(std::size_t place, DType dtype) {
    const auto& [base, layout] = step_.arrays[place];
    return signature_.pointer(
        type_name(dtype), fmt::format("array{}", place),
        {.kind = Argument::Kind::array, .array = base, .offset = layout.offset});
  }

  Generated finished(std::string_view name, std::int64_t blocks) {
    Generated kernel{.entry_point = fmt::format("sinter_repair_{}", name),
                     .function = "using Index = i32;\n\n",
                     .arguments = {},
                     .preludes = {prelude::types, prelude::real, prelude::prelude,
                                  prelude::combiners, prelude::merging, prelude::repairs},
                     .grid = Grid::of(blocks, threads)};
    write_kernel(
        kernel, head_of(kernel, 0),
        {out_.text(), signature_.take_declarations(), signature_.take_arguments(), kernel.grid});
    return kernel;
  }

  const passes::LayerStep& step_;
  const passes::Layer& layer_;
  Signature signature_{false};
  SourceWriter out_;
};

}  // namespace

std::optional<Generated> repair_kernel(const passes::Step& step) {
  const auto* call = std::get_if<passes::LayerStep>(&step.work);
  if (!call) return std::nullopt;
  if (const auto* norm = std::get_if<graph::BatchNorm>(&call->layer.call))
    return RepairWriter(*call).batch_norm(*norm);
  const auto* pooling = std::get_if<graph::Pooling>(&call->layer.call);
  // Sums of float16 have room to spare in float32.
  if (pooling && pooling->kind != graph::Pooling::Kind::max && !pooling->backward &&
      call->layer.dtype != float16) {
    return RepairWriter(*call).mean_pool(*pooling);
  }
  return std::nullopt;
}

}  // namespace sinter::cuda
