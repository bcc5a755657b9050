#include "calls/pooling/cudnn/engine.hpp"

#include "calls/layer/cudnn/legacy.hpp"
#include "calls/pooling/call.hpp"

namespace sinter::calls::dnn {
namespace {

std::shared_ptr<cudnnPoolingStruct> describe(const Pooling& call) {
  const cudnnPoolingMode_t mode = call.kind == Pooling::Kind::mean_with_padding
                                      ? CUDNN_POOLING_AVERAGE_COUNT_INCLUDE_PADDING
                                      : CUDNN_POOLING_AVERAGE_COUNT_EXCLUDE_PADDING;
  cudnnPoolingDescriptor_t made = nullptr;
  check(api().cudnnCreatePoolingDescriptor(&made));
  std::shared_ptr<cudnnPoolingStruct> owned(made, api().cudnnDestroyPoolingDescriptor);
  const std::vector window = narrowed(each_of(call.sliding, &Slide::window));
  check(api().cudnnSetPoolingNdDescriptor(made, mode, CUDNN_PROPAGATE_NAN,
                                          static_cast<int>(window.size()), window.data(),
                                          narrowed(each_of(call.sliding, &Slide::padding)).data(),
                                          narrowed(each_of(call.sliding, &Slide::stride)).data()));
  return owned;
}

}  // namespace

std::optional<Engine> pooling_engine(const CallSite& site) {
  const auto& call = site.call<Pooling>();
  const Tensor from =
      Tensor::of(site.value.dtype, site.operand(0).shape, call.sliding.channels_last);
  const Tensor to = Tensor::of(site.value.dtype, site.value.shape, call.sliding.channels_last);
  if (!fits_grid(from)) return std::nullopt;
  const auto run = [call, pooling = describe(call), source = describe(from), result = describe(to),
                    one = graph::make_literal(1, graph::compute_dtype(site.value.dtype))](
                       cudnnHandle_t handle, const std::vector<void*>& arrays,
                       void* /*workspace*/) {
    const graph::Literal zero;
    if (!call.backward) {
      return check(api().cudnnPoolingForward(handle, pooling.get(), &one, source.get(), arrays[0],
                                             &zero, result.get(), arrays[1]),
                   "cuDNN's pooling");
    }
    // A mean reads neither x nor y, for which dx and dy then stand in.
    check(api().cudnnPoolingBackward(handle, pooling.get(), &one, source.get(), arrays[0],
                                     source.get(), arrays[0], result.get(), arrays[1], &zero,
                                     result.get(), arrays[1]),
          "cuDNN's backward pooling");
  };
  return Engine{0, run};
}

}  // namespace sinter::calls::dnn
