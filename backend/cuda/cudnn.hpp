#pragma once

#include "backend/backend.hpp"
#include "backend/cuda/driver.hpp"

struct cudnnContext;

namespace sinter::cuda {

/// Batch normalisation on one GPU. cuDNN is loaded when it is first asked about.
class Cudnn {
 public:
  explicit Cudnn(Queue queue) : queue_(queue) {}

  /// Whether Sinter was built with cuDNN and finds it now.
  static bool is_available();

  backend::Launch prepare(const passes::BatchNormStep& norm);

 private:
  Queue queue_;
  cudnnContext* handle_ = nullptr;
};

}  // namespace sinter::cuda
