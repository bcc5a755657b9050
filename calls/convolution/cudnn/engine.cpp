#include "calls/convolution/cudnn/engine.hpp"

#include <array>

#include "calls/convolution/call.hpp"
#include "calls/layer/cudnn/fusion.hpp"

namespace sinter::calls::dnn {
namespace {

using Name = Descriptor::Name;

// What cuDNN calls the parts of one pass of a convolution.
struct ConvolutionNames {
  cudnnBackendDescriptorType_t operation;
  Name sliding, alpha, beta;
  std::array<Name, 3> arrays;  // The operands, and the result.
};

constexpr ConvolutionNames convolution_names[] = {
    {CUDNN_BACKEND_OPERATION_CONVOLUTION_FORWARD_DESCRIPTOR,
     CUDNN_ATTR_OPERATION_CONVOLUTION_FORWARD_CONV_DESC,
     CUDNN_ATTR_OPERATION_CONVOLUTION_FORWARD_ALPHA,
     CUDNN_ATTR_OPERATION_CONVOLUTION_FORWARD_BETA,
     {CUDNN_ATTR_OPERATION_CONVOLUTION_FORWARD_X, CUDNN_ATTR_OPERATION_CONVOLUTION_FORWARD_W,
      CUDNN_ATTR_OPERATION_CONVOLUTION_FORWARD_Y}},
    {CUDNN_BACKEND_OPERATION_CONVOLUTION_BACKWARD_DATA_DESCRIPTOR,
     CUDNN_ATTR_OPERATION_CONVOLUTION_BWD_DATA_CONV_DESC,
     CUDNN_ATTR_OPERATION_CONVOLUTION_BWD_DATA_ALPHA,
     CUDNN_ATTR_OPERATION_CONVOLUTION_BWD_DATA_BETA,
     {CUDNN_ATTR_OPERATION_CONVOLUTION_BWD_DATA_DY, CUDNN_ATTR_OPERATION_CONVOLUTION_BWD_DATA_W,
      CUDNN_ATTR_OPERATION_CONVOLUTION_BWD_DATA_DX}},
    {CUDNN_BACKEND_OPERATION_CONVOLUTION_BACKWARD_FILTER_DESCRIPTOR,
     CUDNN_ATTR_OPERATION_CONVOLUTION_BWD_FILTER_CONV_DESC,
     CUDNN_ATTR_OPERATION_CONVOLUTION_BWD_FILTER_ALPHA,
     CUDNN_ATTR_OPERATION_CONVOLUTION_BWD_FILTER_BETA,
     {CUDNN_ATTR_OPERATION_CONVOLUTION_BWD_FILTER_DY, CUDNN_ATTR_OPERATION_CONVOLUTION_BWD_FILTER_X,
      CUDNN_ATTR_OPERATION_CONVOLUTION_BWD_FILTER_DW}},
};

Descriptor describe(const Sliding& sliding, DType dtype) {
  const std::vector padding = each_of(sliding, &Slide::padding);
  Descriptor described(CUDNN_BACKEND_CONVOLUTION_DESCRIPTOR);
  described.set(CUDNN_ATTR_CONVOLUTION_COMP_TYPE, CUDNN_TYPE_DATA_TYPE,
                data_type(graph::compute_dtype(dtype)));
  described.set(CUDNN_ATTR_CONVOLUTION_CONV_MODE, CUDNN_TYPE_CONVOLUTION_MODE,
                CUDNN_CROSS_CORRELATION);
  described.set(CUDNN_ATTR_CONVOLUTION_SPATIAL_DIMS, CUDNN_TYPE_INT64,
                std::int64_t{std::ssize(padding)});
  described.set(CUDNN_ATTR_CONVOLUTION_PRE_PADDINGS, CUDNN_TYPE_INT64, padding);
  described.set(CUDNN_ATTR_CONVOLUTION_POST_PADDINGS, CUDNN_TYPE_INT64, padding);
  described.set(CUDNN_ATTR_CONVOLUTION_DILATIONS, CUDNN_TYPE_INT64,
                each_of(sliding, &Slide::dilation));
  described.set(CUDNN_ATTR_CONVOLUTION_FILTER_STRIDES, CUDNN_TYPE_INT64,
                each_of(sliding, &Slide::stride));
  described.finish();
  return described;
}

std::optional<Engine> engine_on(Cores cores, cudnnHandle_t handle, const CallSite& site) {
  const auto& call = site.call<Convolution>();
  const ConvolutionNames& names = convolution_names[static_cast<std::size_t>(call.pass)];
  Fusion fusion;
  Descriptor operation(names.operation);
  for (std::size_t place = 0; place < names.arrays.size(); ++place) {
    const Shape& shape = place < 2 ? site.operand(place).shape : site.value.shape;
    const Tensor like = Tensor::of(site.value.dtype, shape, call.sliding.channels_last);
    operation.set(names.arrays[place], fusion.array(place, like).descriptor);
  }
  operation.set(names.sliding, describe(call.sliding, site.value.dtype));
  const DType wide = graph::compute_dtype(site.value.dtype);
  const Descriptor::Type type = wide == float64 ? CUDNN_TYPE_DOUBLE : CUDNN_TYPE_FLOAT;
  operation.set(names.alpha, type, graph::make_literal(1, wide));
  operation.set(names.beta, type, graph::Literal());
  fusion.add_operation(std::move(operation));
  return fusion.choose(handle, site, 0, most_workspace(site), cores);
}

}  // namespace

std::optional<Engine> convolution_engine(cudnnHandle_t handle, const CallSite& site) {
  // cuDNN's ranking sometimes begins with an engine that has no tensor cores and is several times
  // slower. Narrow groups would waste them.
  if (graph::is_half(site.value.dtype) && site.call<Convolution>().groups == 1) {
    if (auto engine = engine_on(Cores::tensor, handle, site)) return engine;
  }
  return engine_on(Cores::any, handle, site);
}

}  // namespace sinter::calls::dnn
