#include "calls/layer/layer_step.hpp"

#include <fmt/format.h>

#include "graph/base/api_scope.hpp"
#include "passes/rewrite/place_operands.hpp"

namespace sinter::passes {
namespace {

std::string describe(const graph::Sliding& sliding) {
  Shape window, stride, padding, dilation;
  for (const graph::Slide& slide : sliding.slides) {
    window.push_back(slide.window);
    stride.push_back(slide.stride);
    padding.push_back(slide.padding);
    dilation.push_back(slide.dilation);
  }
  return fmt::format("window {}, stride {}, padding {}, dilation {}, channels {}", window, stride,
                     padding, dilation, sliding.channels_last ? "last" : "first");
}

}  // namespace

Layer layer_of(const Program& program, const Value& call) {
  Layer layer{{}, call.dtype, {}, call.shape};
  if (const auto* norm = call.as<graph::BatchNorm>()) layer.call = *norm;
  if (const auto* convolution = call.as<graph::Convolution>()) layer.call = *convolution;
  if (const auto* pooling = call.as<graph::Pooling>()) layer.call = *pooling;
  for (const ValueId operand : call.operands) layer.operands.push_back(program[operand].shape);
  return layer;
}

LayerStep layer_step(const Program& program, ValueId id) {
  const Value& call = program[id];
  LayerStep step{layer_of(program, call), {}};
  for (const ValueId operand : call.operands) step.arrays.push_back(alias(program, operand));
  if (!has_results(call.primitive)) {
    step.arrays.push_back(alias(program, id));
    return step;
  }
  for (int index = 0; index < graph::BatchNorm::results; ++index) {
    step.arrays.push_back(alias(program, result_of(id, index)));
  }
  return step;
}

std::string describe(const LayerStep& step) {
  const Shape& result = step.layer.result;
  return std::visit(graph::Overloaded{
                        [&](const graph::BatchNorm& norm) {
                          return fmt::format("{} channels of {} elements", result[norm.axis],
                                             graph::element_count(result) / result[norm.axis]);
                        },
                        [&](const graph::Convolution& convolution) {
                          return fmt::format("{}, groups {}", describe(convolution.sliding),
                                             convolution.groups);
                        },
                        [&](const graph::Pooling& pooling) { return describe(pooling.sliding); },
                    },
                    step.layer.call);
}

}  // namespace sinter::passes
