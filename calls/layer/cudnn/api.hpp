// The functions of cuDNN that Sinter calls, and arrays in its terms.
#pragma once

#include <cudnn.h>

#include "backend/cuda/driver/driver.hpp"
#include "calls/layer/cudnn_routine.hpp"
#include "calls/layer/sliding.hpp"

namespace sinter::calls::dnn {

/// cuDNN, which counts as missing unless all the parts that layers need are there.
backend::SharedLibrary open_library();

struct Api {
  backend::SharedLibrary library = open_library();
  SINTER_IMPORT(cudnnGetVersion);
  SINTER_IMPORT(cudnnGetErrorString);
  SINTER_IMPORT(cudnnCreate);
  SINTER_IMPORT(cudnnSetStream);
  SINTER_IMPORT(cudnnBackendCreateDescriptor);
  SINTER_IMPORT(cudnnBackendDestroyDescriptor);
  SINTER_IMPORT(cudnnBackendSetAttribute);
  SINTER_IMPORT(cudnnBackendGetAttribute);
  SINTER_IMPORT(cudnnBackendFinalize);
  SINTER_IMPORT(cudnnBackendExecute);
  SINTER_IMPORT(cudnnCreateTensorDescriptor);
  SINTER_IMPORT(cudnnDestroyTensorDescriptor);
  SINTER_IMPORT(cudnnSetTensorNdDescriptor);
  SINTER_IMPORT(cudnnCreatePoolingDescriptor);
  SINTER_IMPORT(cudnnDestroyPoolingDescriptor);
  SINTER_IMPORT(cudnnSetPoolingNdDescriptor);
  SINTER_IMPORT(cudnnPoolingForward);
  SINTER_IMPORT(cudnnPoolingBackward);
  SINTER_IMPORT(cudnnBatchNormalizationForwardTraining);
  SINTER_IMPORT(cudnnBatchNormalizationForwardInference);
  SINTER_IMPORT(cudnnBatchNormalizationBackward);
};

const Api& api();

/// Throws `OutOfMemory` or `DeviceError`, saying that `doing` failed, unless `status` is success.
void check(cudnnStatus_t status, const char* doing = "describing a layer to cuDNN");

/// The same, but returns false if cuDNN merely does not take such a case.
bool accepts(cudnnStatus_t status);

cudnnDataType_t data_type(DType dtype);

/// An array with the axes (batch, channels, spatial…), of which at least two are spatial.
struct Tensor {
  DType dtype;
  std::vector<std::int64_t> extents, strides;

  /// Row-major images or weights.
  static Tensor of(DType dtype, const Shape& shape, bool channels_last);
};

/// One field of each slide, for as many axes as a `Tensor` has.
std::vector<std::int64_t> each_of(const Sliding& sliding, std::int64_t Slide::* field);

}  // namespace sinter::calls::dnn
