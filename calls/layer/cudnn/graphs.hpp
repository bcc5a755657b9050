// Calls through cuDNN's graph API.
#pragma once

#include "calls/layer/cudnn/descriptor.hpp"

namespace sinter::calls::dnn {

/// One operation, whose tensors are numbered in the order in which they are added.
class Operation {
 public:
  explicit Operation(cudnnBackendDescriptorType_t kind) : descriptor(kind) {}

  void add(Descriptor::Name role, const Tensor& tensor, bool by_value = false) {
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

/// The first engine in cuDNN's own ranking that is fit, so that runs choose alike.
std::optional<Engine> choose_engine(cudnnHandle_t handle, Operation operation,
                                    const CallSite& site);

}  // namespace sinter::calls::dnn
