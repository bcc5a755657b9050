#include "calls/batch_norm/cudnn/engine.hpp"

#include "calls/batch_norm/call.hpp"
#include "calls/layer/cudnn/fusion.hpp"
#include "calls/layer/cudnn/legacy.hpp"

namespace sinter::calls::dnn {
namespace {

using Pass = BatchNorm::Pass;

// The input of a batch-norm, and an array with an element for each channel.
struct NormTensors {
  explicit NormTensors(const CallSite& site);

  bool channels_last;
  Tensor data, statistics;
};

NormTensors::NormTensors(const CallSite& site) : data(), statistics() {
  const std::size_t axis = site.call<BatchNorm>().axis;
  const std::int64_t outer = graph::element_count(site.value.shape, (1ULL << axis) - 1);
  const std::int64_t channels = site.value.shape[axis];
  const std::int64_t inner = site.call<BatchNorm>().inner(site.value.shape);
  channels_last = inner == 1;
  // With the channels last, cuDNN is three times as fast on one tall image as on many of one pixel.
  data = Tensor::of(site.value.dtype,
                    channels_last ? Shape{1, outer, 1, channels} : Shape{outer, channels, inner, 1},
                    channels_last);
  statistics = Tensor::of(graph::compute_dtype(site.value.dtype),
                          channels_last ? Shape{1, 1, 1, channels} : Shape{1, channels, 1, 1},
                          channels_last);
}

Fusion norm_backward(const NormTensors& tensors) {
  Fusion fusion;
  Descriptor norm(CUDNN_BACKEND_OPERATION_NORM_BACKWARD_DESCRIPTOR);
  norm.set(CUDNN_ATTR_OPERATION_NORM_BWD_MODE, CUDNN_TYPE_NORM_MODE, CUDNN_BATCH_NORM);
  std::size_t place = 0;
  const auto give_next = [&](Descriptor::Name role, const Tensor& like) {
    norm.set(role, fusion.array(place++, like).descriptor);
  };
  give_next(CUDNN_ATTR_OPERATION_NORM_BWD_XDESC, tensors.data);
  give_next(CUDNN_ATTR_OPERATION_NORM_BWD_SCALE_DESC, tensors.statistics);
  give_next(CUDNN_ATTR_OPERATION_NORM_BWD_DYDESC, tensors.data);
  give_next(CUDNN_ATTR_OPERATION_NORM_BWD_MEAN_DESC, tensors.statistics);
  give_next(CUDNN_ATTR_OPERATION_NORM_BWD_INV_VARIANCE_DESC, tensors.statistics);
  give_next(CUDNN_ATTR_OPERATION_NORM_BWD_DXDESC, tensors.data);
  give_next(CUDNN_ATTR_OPERATION_NORM_BWD_DSCALE_DESC, tensors.statistics);
  give_next(CUDNN_ATTR_OPERATION_NORM_BWD_DBIAS_DESC, tensors.statistics);
  fusion.add_operation(std::move(norm));
  return fusion;
}

Fusion norm_training(const BatchNorm& call, const NormTensors& tensors) {
  Fusion fusion;
  const std::size_t y = call.adds_residual ? 4 : 3;
  const auto next = [&](bool is_last) {
    return is_last
               ? fusion.array(y, tensors.data)
               : fusion.passing(tensors.data.dtype, {tensors.data.extents, tensors.data.strides});
  };
  Descriptor norm(CUDNN_BACKEND_OPERATION_NORM_FORWARD_DESCRIPTOR);
  norm.set(CUDNN_ATTR_OPERATION_NORM_FWD_MODE, CUDNN_TYPE_NORM_MODE, CUDNN_BATCH_NORM);
  norm.set(CUDNN_ATTR_OPERATION_NORM_FWD_PHASE, CUDNN_TYPE_NORM_FWD_PHASE, CUDNN_NORM_FWD_TRAINING);
  const auto give = [&](Descriptor::Name role, const Fusion::Term& term) {
    norm.set(role, term.descriptor);
  };
  Fusion::Term result = next(!call.rectifies);
  give(CUDNN_ATTR_OPERATION_NORM_FWD_XDESC, fusion.array(0, tensors.data));
  give(CUDNN_ATTR_OPERATION_NORM_FWD_SCALE_DESC, fusion.array(1, tensors.statistics));
  give(CUDNN_ATTR_OPERATION_NORM_FWD_BIAS_DESC, fusion.array(2, tensors.statistics));
  give(CUDNN_ATTR_OPERATION_NORM_FWD_YDESC, result);
  give(CUDNN_ATTR_OPERATION_NORM_FWD_MEAN_DESC, fusion.array(y + 1, tensors.statistics));
  give(CUDNN_ATTR_OPERATION_NORM_FWD_INV_VARIANCE_DESC, fusion.array(y + 2, tensors.statistics));
  give(CUDNN_ATTR_OPERATION_NORM_FWD_EPSILON_DESC,
       fusion.number(call.eps, tensors.statistics.dtype));
  fusion.add_operation(std::move(norm));
  if (call.adds_residual)
    result = fusion.map(CUDNN_POINTWISE_ADD, {result, fusion.array(3, tensors.data)}, next(false));
  if (call.rectifies) fusion.rectify(result, next(true));
  return fusion;
}

std::optional<Engine> by_graph(cudnnHandle_t handle, const CallSite& site) {
  const auto& call = site.call<BatchNorm>();
  const NormTensors tensors(site);
  // The graph API takes fixed statistics only as an inverse deviation, which would cost a launch.
  if (call.pass == Pass::inference) return std::nullopt;
  const Fusion fusion =
      call.pass == Pass::backward ? norm_backward(tensors) : norm_training(call, tensors);
  return fusion.choose(handle, site, 0, most_workspace(site));
}

std::optional<Engine> by_legacy_call(const CallSite& site) {
  const auto& call = site.call<BatchNorm>();
  const NormTensors tensors(site);
  // With the channels last these calls take over five times as long as generated kernels, unless
  // the array is so small that a launch is most of the time.
  constexpr std::int64_t small = 1 << 14;
  const bool is_slow =
      tensors.channels_last && (tensors.data.extents[2] > grid_axis ||
                                (call.pass == Pass::inference && site.value.size() > small));
  if (!fits_grid(tensors.data) || is_slow || call.rectifies) return std::nullopt;
  const auto run = [call, data = describe(tensors.data), statistics = describe(tensors.statistics),
                    one = graph::make_literal(1, tensors.statistics.dtype)](
                       cudnnHandle_t handle, const std::vector<void*>& arrays,
                       void* /*workspace*/) {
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
  return Engine{0, run};
}

}  // namespace

std::optional<Engine> batch_norm_engine(cudnnHandle_t handle, const CallSite& site) {
  std::optional engine = by_graph(handle, site);
  return engine ? engine : by_legacy_call(site);
}

}  // namespace sinter::calls::dnn
