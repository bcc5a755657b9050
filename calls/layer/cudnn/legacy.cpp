#include "calls/layer/cudnn/legacy.hpp"

namespace sinter::cuda::dnn {
namespace {

// The kernels put the batch and the channels on short axes of their grids.
constexpr std::int64_t grid_axis = 65535;

bool fits_grid(const Tensor& tensor) {
  return tensor.dtype != bfloat16 && tensor.extents[0] <= grid_axis &&
         tensor.extents[1] <= grid_axis;
}

std::vector<int> narrowed(const std::vector<std::int64_t>& numbers) {
  return {numbers.begin(), numbers.end()};
}

std::shared_ptr<cudnnTensorStruct> describe(const Tensor& tensor) {
  cudnnTensorDescriptor_t made = nullptr;
  check(api().cudnnCreateTensorDescriptor(&made));
  std::shared_ptr<cudnnTensorStruct> owned(made, api().cudnnDestroyTensorDescriptor);
  check(api().cudnnSetTensorNdDescriptor(
      made, data_type(tensor.dtype), static_cast<int>(tensor.extents.size()),
      narrowed(tensor.extents).data(), narrowed(tensor.strides).data()));
  return owned;
}

std::shared_ptr<cudnnPoolingStruct> describe(const graph::Pooling& call) {
  constexpr cudnnPoolingMode_t modes[] = {CUDNN_POOLING_MAX_DETERMINISTIC,
                                          CUDNN_POOLING_AVERAGE_COUNT_INCLUDE_PADDING,
                                          CUDNN_POOLING_AVERAGE_COUNT_EXCLUDE_PADDING};
  cudnnPoolingDescriptor_t made = nullptr;
  check(api().cudnnCreatePoolingDescriptor(&made));
  std::shared_ptr<cudnnPoolingStruct> owned(made, api().cudnnDestroyPoolingDescriptor);
  const std::vector window = narrowed(each_of(call.sliding, &graph::Slide::window));
  check(api().cudnnSetPoolingNdDescriptor(
      made, modes[static_cast<std::size_t>(call.kind)], CUDNN_PROPAGATE_NAN,
      static_cast<int>(window.size()), window.data(),
      narrowed(each_of(call.sliding, &graph::Slide::padding)).data(),
      narrowed(each_of(call.sliding, &graph::Slide::stride)).data()));
  return owned;
}

}  // namespace

std::optional<DnnRoutine> by_legacy_call(cudnnHandle_t handle, const passes::Layer& layer,
                                         const graph::BatchNorm& call) {
  using Pass = graph::BatchNorm::Pass;
  const NormTensors tensors(layer, call.axis);
  // With the channels last these calls take over five times as long as generated kernels.
  const bool is_slow = tensors.channels_last && tensors.data.extents[2] > grid_axis;
  if (!fits_grid(tensors.data) || is_slow) return std::nullopt;
  const auto run = [handle, call, data = describe(tensors.data),
                    statistics = describe(tensors.statistics),
                    one = graph::make_literal(1, tensors.statistics.dtype)](
                       const std::vector<void*>& arrays, void* /*workspace*/) {
    const graph::Literal zero;
    // The persistent mode is faster, but limits the range of values.
    const auto mode = CUDNN_BATCHNORM_SPATIAL;
    cudnnTensorDescriptor_t x = data.get();
    // The arrays are in the order that `Pass` gives.
    switch (call.pass) {
      case Pass::training:
        return check(api().cudnnBatchNormalizationForwardTraining(
                         handle, mode, &one, &zero, x, arrays[0], x, arrays[3], statistics.get(),
                         arrays[1], arrays[2], 0, nullptr, nullptr, call.eps, arrays[4], arrays[5]),
                     "cuDNN's batch-norm");
      case Pass::inference:
        return check(api().cudnnBatchNormalizationForwardInference(
                         handle, mode, &one, &zero, x, arrays[0], x, arrays[5], statistics.get(),
                         arrays[1], arrays[2], arrays[3], arrays[4], call.eps),
                     "cuDNN's batch-norm for inference");
      case Pass::backward:
        return check(
            api().cudnnBatchNormalizationBackward(
                handle, mode, &one, &zero, &one, &zero, x, arrays[0], x, arrays[2], x, arrays[5],
                statistics.get(), arrays[1], arrays[6], arrays[7], call.eps, arrays[3], arrays[4]),
            "cuDNN's backward batch-norm");
    }
  };
  return DnnRoutine{0, run};
}

std::optional<DnnRoutine> by_legacy_call(cudnnHandle_t handle, const passes::Layer& layer,
                                         const graph::Pooling& call) {
  const Tensor from = Tensor::of(layer.dtype, layer.operands[0], call.sliding.channels_last);
  const Tensor to = Tensor::of(layer.dtype, layer.result, call.sliding.channels_last);
  if (!fits_grid(from)) return std::nullopt;
  const auto run = [handle, call, pooling = describe(call), source = describe(from),
                    result = describe(to),
                    one = graph::make_literal(1, graph::compute_dtype(layer.dtype))](
                       const std::vector<void*>& arrays, void* /*workspace*/) {
    const graph::Literal zero;
    if (!call.backward) {
      return check(api().cudnnPoolingForward(handle, pooling.get(), &one, source.get(), arrays[0],
                                             &zero, result.get(), arrays[1]),
                   "cuDNN's pooling");
    }
    // A mean reads neither x nor y, for which dx and dy then stand in.
    const void* y = call.kind == graph::Pooling::Kind::max ? arrays[2] : arrays[0];
    check(api().cudnnPoolingBackward(handle, pooling.get(), &one, source.get(), y, source.get(),
                                     arrays[0], result.get(), arrays[1], &zero, result.get(),
                                     arrays.back()),
          "cuDNN's backward pooling");
  };
  return DnnRoutine{0, run};
}

}  // namespace sinter::cuda::dnn
