#include "calls/layer/cudnn/graphs.hpp"

#include <algorithm>
#include <array>

#include "calls/layer/cudnn/descriptor.hpp"
#include "graph/base/api_scope.hpp"

namespace sinter::cuda::dnn {
namespace {

using Name = Descriptor::Name;

// One operation, whose tensors are numbered in the order in which they are added.
class Operation {
 public:
  explicit Operation(cudnnBackendDescriptorType_t kind) : descriptor(kind) {}

  void add(Name role, const Tensor& tensor, bool by_value = false) {
    Descriptor described(CUDNN_BACKEND_TENSOR_DESCRIPTOR);
    described.set(CUDNN_ATTR_TENSOR_DATA_TYPE, CUDNN_TYPE_DATA_TYPE, data_type(tensor.dtype));
    described.set(CUDNN_ATTR_TENSOR_DIMENSIONS, CUDNN_TYPE_INT64, tensor.extents);
    described.set(CUDNN_ATTR_TENSOR_STRIDES, CUDNN_TYPE_INT64, tensor.strides);
    described.set(CUDNN_ATTR_TENSOR_UNIQUE_ID, CUDNN_TYPE_INT64,
                  ids.emplace_back(std::ssize(ids) + 1));
    described.set(CUDNN_ATTR_TENSOR_BYTE_ALIGNMENT, CUDNN_TYPE_INT64, std::int64_t{16});
    if (by_value) described.set(CUDNN_ATTR_TENSOR_IS_BY_VALUE, CUDNN_TYPE_BOOLEAN, true);
    described.finish();
    descriptor.set(role, described);
  }

  Descriptor descriptor;
  std::vector<std::int64_t> ids;
};

bool is_fit(const Descriptor& configuration, DType dtype, bool fast_math) {
  const std::vector engine =
      configuration.get(CUDNN_ATTR_ENGINECFG_ENGINE, CUDNN_BACKEND_ENGINE_DESCRIPTOR, 1);
  std::vector<cudnnBackendNumericalNote_t> notes(CUDNN_NUMERICAL_NOTE_TYPE_COUNT);
  if (engine.empty() ||
      !engine[0].get(CUDNN_ATTR_ENGINE_NUMERICAL_NOTE, CUDNN_TYPE_NUMERICAL_NOTE, notes))
    return false;
  return std::ranges::none_of(notes, [&](cudnnBackendNumericalNote_t note) {
    switch (note) {
      case CUDNN_NUMERICAL_NOTE_NONDETERMINISTIC:
      case CUDNN_NUMERICAL_NOTE_DOWN_CONVERT_INPUTS:
      case CUDNN_NUMERICAL_NOTE_REDUCED_PRECISION_REDUCTION: return true;
      case CUDNN_NUMERICAL_NOTE_TENSOR_CORE:
        return dtype == float32 && !fast_math;  // TF32.
      // A transform shares one element's NaN, infinity or size with windows that do not hold it.
      case CUDNN_NUMERICAL_NOTE_FFT:
      case CUDNN_NUMERICAL_NOTE_WINOGRAD:
      case CUDNN_NUMERICAL_NOTE_WINOGRAD_TILE_4x4:
      case CUDNN_NUMERICAL_NOTE_WINOGRAD_TILE_6x6:
      case CUDNN_NUMERICAL_NOTE_WINOGRAD_TILE_13x13: return !fast_math;
      default: return false;
    }
  });
}

// A transform of the whole input can want many times its memory.
std::int64_t most_workspace(const passes::Layer& layer) {
  std::int64_t elements = graph::element_count(layer.result);
  for (const Shape& shape : layer.operands) elements += graph::element_count(shape);
  return std::max<std::int64_t>(256 << 20, 4 * elements * itemsize(layer.dtype));
}

DnnRoutine routine_of(cudnnHandle_t handle, const Descriptor& plan, std::int64_t workspace_bytes,
                      const std::vector<std::int64_t>& ids) {
  return {workspace_bytes, [=](const std::vector<void*>& arrays, void* workspace) {
            Descriptor pack(CUDNN_BACKEND_VARIANT_PACK_DESCRIPTOR);
            pack.set(CUDNN_ATTR_VARIANT_PACK_DATA_POINTERS, CUDNN_TYPE_VOID_PTR, arrays);
            pack.set(CUDNN_ATTR_VARIANT_PACK_UNIQUE_IDS, CUDNN_TYPE_INT64, ids);
            pack.set(CUDNN_ATTR_VARIANT_PACK_WORKSPACE, CUDNN_TYPE_VOID_PTR, workspace);
            if (!pack.finish()) graph::fail<DeviceError>("cuDNN refuses the arrays of a layer");
            check(api().cudnnBackendExecute(handle, plan.handle(), pack.handle()),
                  "running a layer on cuDNN");
          }};
}

std::optional<DnnRoutine> choose_engine(cudnnHandle_t handle, Operation operation,
                                        const passes::Layer& layer, bool fast_math) {
  constexpr std::size_t most_candidates = 128;
  operation.descriptor.finish();
  Descriptor whole(CUDNN_BACKEND_OPERATIONGRAPH_DESCRIPTOR);
  whole.set(CUDNN_ATTR_OPERATIONGRAPH_OPS, operation.descriptor);
  whole.set(CUDNN_ATTR_OPERATIONGRAPH_HANDLE, CUDNN_TYPE_HANDLE, handle);
  if (!whole.finish()) return std::nullopt;
  for (const cudnnBackendHeurMode_t mode : {CUDNN_HEUR_MODE_A, CUDNN_HEUR_MODE_FALLBACK}) {
    Descriptor ranking(CUDNN_BACKEND_ENGINEHEUR_DESCRIPTOR);
    ranking.set(CUDNN_ATTR_ENGINEHEUR_OPERATION_GRAPH, whole);
    ranking.set(CUDNN_ATTR_ENGINEHEUR_MODE, CUDNN_TYPE_HEUR_MODE, mode);
    if (!ranking.finish()) continue;
    for (const Descriptor& configuration : ranking.get(
             CUDNN_ATTR_ENGINEHEUR_RESULTS, CUDNN_BACKEND_ENGINECFG_DESCRIPTOR, most_candidates)) {
      if (!is_fit(configuration, layer.dtype, fast_math)) continue;
      Descriptor plan(CUDNN_BACKEND_EXECUTION_PLAN_DESCRIPTOR);
      plan.set(CUDNN_ATTR_EXECUTION_PLAN_ENGINE_CONFIG, configuration);
      plan.set(CUDNN_ATTR_EXECUTION_PLAN_HANDLE, CUDNN_TYPE_HANDLE, handle);
      std::vector<std::int64_t> bytes(1);
      try {
        if (!plan.finish()) continue;
      } catch (const DeviceError&) {
        continue;  // An engine that fails to build leaves the others as good as they were.
      }
      if (plan.get(CUDNN_ATTR_EXECUTION_PLAN_WORKSPACE_SIZE, CUDNN_TYPE_INT64, bytes) &&
          bytes.at(0) <= most_workspace(layer)) {
        return routine_of(handle, plan, bytes[0], operation.ids);
      }
    }
  }
  return std::nullopt;
}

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

Descriptor describe(const graph::Sliding& sliding, DType dtype) {
  using graph::Slide;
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

Operation norm_backward(const NormTensors& tensors) {
  Operation operation(CUDNN_BACKEND_OPERATION_NORM_BACKWARD_DESCRIPTOR);
  operation.descriptor.set(CUDNN_ATTR_OPERATION_NORM_BWD_MODE, CUDNN_TYPE_NORM_MODE,
                           CUDNN_BATCH_NORM);
  operation.add(CUDNN_ATTR_OPERATION_NORM_BWD_XDESC, tensors.data);
  operation.add(CUDNN_ATTR_OPERATION_NORM_BWD_SCALE_DESC, tensors.statistics);
  operation.add(CUDNN_ATTR_OPERATION_NORM_BWD_DYDESC, tensors.data);
  operation.add(CUDNN_ATTR_OPERATION_NORM_BWD_MEAN_DESC, tensors.statistics);
  operation.add(CUDNN_ATTR_OPERATION_NORM_BWD_INV_VARIANCE_DESC, tensors.statistics);
  operation.add(CUDNN_ATTR_OPERATION_NORM_BWD_DXDESC, tensors.data);
  operation.add(CUDNN_ATTR_OPERATION_NORM_BWD_DSCALE_DESC, tensors.statistics);
  operation.add(CUDNN_ATTR_OPERATION_NORM_BWD_DBIAS_DESC, tensors.statistics);
  return operation;
}

// Its last tensor is eps, on the host.
Operation norm_training(const NormTensors& tensors) {
  Operation operation(CUDNN_BACKEND_OPERATION_NORM_FORWARD_DESCRIPTOR);
  operation.descriptor.set(CUDNN_ATTR_OPERATION_NORM_FWD_MODE, CUDNN_TYPE_NORM_MODE,
                           CUDNN_BATCH_NORM);
  operation.descriptor.set(CUDNN_ATTR_OPERATION_NORM_FWD_PHASE, CUDNN_TYPE_NORM_FWD_PHASE,
                           CUDNN_NORM_FWD_TRAINING);
  operation.add(CUDNN_ATTR_OPERATION_NORM_FWD_XDESC, tensors.data);
  operation.add(CUDNN_ATTR_OPERATION_NORM_FWD_SCALE_DESC, tensors.statistics);
  operation.add(CUDNN_ATTR_OPERATION_NORM_FWD_BIAS_DESC, tensors.statistics);
  operation.add(CUDNN_ATTR_OPERATION_NORM_FWD_YDESC, tensors.data);
  operation.add(CUDNN_ATTR_OPERATION_NORM_FWD_MEAN_DESC, tensors.statistics);
  operation.add(CUDNN_ATTR_OPERATION_NORM_FWD_INV_VARIANCE_DESC, tensors.statistics);
  operation.add(CUDNN_ATTR_OPERATION_NORM_FWD_EPSILON_DESC,
                Tensor::of(tensors.statistics.dtype, {1, 1, 1, 1}, false), true);
  return operation;
}

}  // namespace

std::optional<DnnRoutine> by_graph(cudnnHandle_t handle, const passes::Layer& layer,
                                   const graph::Convolution& call, bool fast_math) {
  const ConvolutionNames& names = convolution_names[static_cast<std::size_t>(call.pass)];
  Operation operation(names.operation);
  for (std::size_t i = 0;
       const Shape& shape : {layer.operands[0], layer.operands[1], layer.result}) {
    operation.add(names.arrays[i++], Tensor::of(layer.dtype, shape, call.sliding.channels_last));
  }
  operation.descriptor.set(names.sliding, describe(call.sliding, layer.dtype));
  const DType wide = graph::compute_dtype(layer.dtype);
  const Descriptor::Type type = wide == float64 ? CUDNN_TYPE_DOUBLE : CUDNN_TYPE_FLOAT;
  operation.descriptor.set(names.alpha, type, graph::make_literal(1, wide));
  operation.descriptor.set(names.beta, type, graph::Literal());
  return choose_engine(handle, std::move(operation), layer, fast_math);
}

std::optional<DnnRoutine> by_graph(cudnnHandle_t handle, const passes::Layer& layer,
                                   const graph::BatchNorm& call, bool fast_math) {
  using Pass = graph::BatchNorm::Pass;
  const NormTensors tensors(layer, call.axis);
  // The graph API takes fixed statistics only as an inverse deviation, which would cost a launch.
  if (call.pass == Pass::inference) return std::nullopt;
  if (call.pass == Pass::backward)
    return choose_engine(handle, norm_backward(tensors), layer, fast_math);
  std::optional routine = choose_engine(handle, norm_training(tensors), layer, fast_math);
  if (!routine) return std::nullopt;
  routine->run = [run = routine->run,
                  eps = graph::make_literal(call.eps, tensors.statistics.dtype)](
                     std::vector<void*> arrays, void* workspace) mutable {
    arrays.push_back(&eps);
    run(std::move(arrays), workspace);
  };
  return routine;
}

}  // namespace sinter::cuda::dnn
