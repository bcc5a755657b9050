#include "backend/cuda/cudnn.hpp"

#include "graph/operation.hpp"

#if __has_include(<cudnn.h>)
#include <cudnn.h>

namespace sinter::cuda {
namespace {

std::string library_file() { return fmt::format("libcudnn.so.{}", CUDNN_MAJOR); }

struct Api {
  SharedLibrary library{library_file()};
  SINTER_IMPORT(cudnnGetErrorString);
  SINTER_IMPORT(cudnnCreate);
  SINTER_IMPORT(cudnnSetStream);
  SINTER_IMPORT(cudnnCreateTensorDescriptor);
  SINTER_IMPORT(cudnnDestroyTensorDescriptor);
  SINTER_IMPORT(cudnnSetTensor4dDescriptor);
  SINTER_IMPORT(cudnnBatchNormalizationForwardTraining);
};

const Api& api() {
  static const auto* const loaded = new Api;
  return *loaded;
}

void check(cudnnStatus_t status, const char* doing) {
  if (status == CUDNN_STATUS_SUCCESS) return;
  graph::fail<DeviceError>("{} failed: {}", doing, api().cudnnGetErrorString(status));
}

cudnnHandle_t make_handle(Queue queue) {
  const ContextScope scope(queue.context);
  cudnnHandle_t handle = nullptr;
  check(api().cudnnCreate(&handle), "starting cuDNN");
  check(api().cudnnSetStream(handle, queue.stream), "giving cuDNN its stream");
  return handle;
}

std::shared_ptr<cudnnTensorStruct> describe_tensor(DType dtype, std::int64_t outer,
                                                   std::int64_t channels, std::int64_t inner) {
  cudnnTensorDescriptor_t created = nullptr;
  check(api().cudnnCreateTensorDescriptor(&created), "creating a cuDNN descriptor");
  std::shared_ptr<cudnnTensorStruct> tensor(created, api().cudnnDestroyTensorDescriptor);
  const cudnnDataType_t type = dtype == float16   ? CUDNN_DATA_HALF
                               : dtype == float32 ? CUDNN_DATA_FLOAT
                                                  : CUDNN_DATA_DOUBLE;
  // With the channels last, cuDNN is three times as fast on one tall image as on many of one pixel.
  const bool as_one_image = inner == 1;
  check(api().cudnnSetTensor4dDescriptor(
            created, as_one_image ? CUDNN_TENSOR_NHWC : CUDNN_TENSOR_NCHW, type,
            as_one_image ? 1 : static_cast<int>(outer), static_cast<int>(channels),
            static_cast<int>(as_one_image ? outer : inner), 1),
        "describing an array to cuDNN");
  return tensor;
}

}  // namespace

bool Cudnn::is_available() {
  static const bool found = SharedLibrary(library_file()).is_open();
  return found;
}

backend::Launch Cudnn::prepare(const passes::BatchNormStep& norm) {
  if (handle_ == nullptr) handle_ = make_handle(queue_);
  const DType wide = graph::compute_dtype(norm.dtype);
  return
      [this, &norm, wide, data = describe_tensor(norm.dtype, norm.outer, norm.channels, norm.inner),
       statistics = describe_tensor(wide, 1, norm.channels, 1)](const backend::Bindings& memory) {
        const graph::Literal one = graph::make_literal(1, wide);
        const graph::Literal zero;
        // The persistent mode is faster, but limits the range of values.
        const auto mode = CUDNN_BATCHNORM_SPATIAL;
        const ContextScope scope(queue_.context);
        check(api().cudnnBatchNormalizationForwardTraining(
                  handle_, mode, &one, &zero, data.get(), memory.at(norm.x), data.get(),
                  memory.at(norm.y), statistics.get(), memory.at(norm.gamma), memory.at(norm.beta),
                  0, nullptr, nullptr, norm.eps, memory.at(norm.mean), memory.at(norm.inv_std)),
              "cuDNN's batch normalisation");
      };
}

}  // namespace sinter::cuda
#else
namespace sinter::cuda {

bool Cudnn::is_available() { return false; }

backend::Launch Cudnn::prepare(const passes::BatchNormStep& /*norm*/) {
  graph::fail<DeviceError>("Sinter was built without cuDNN");
}

}  // namespace sinter::cuda
#endif
