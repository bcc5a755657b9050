#pragma once

#include "backend/cuda/driver/queue.hpp"
#include "backend/runtime/backend.hpp"

struct cublasContext;

namespace sinter::cuda {

/// Matrix products on one GPU. cuBLAS is loaded when the first is prepared.
class Cublas {
 public:
  explicit Cublas(Queue& queue) : queue_(queue) {}

  backend::Command prepare(const passes::GemmStep& gemm, const Options& options);

 private:
  void start();
  void use(CUstream stream);

  Queue& queue_;
  cublasContext* handle_ = nullptr;
  CUdeviceptr workspace_ = 0;
  bool has_started_ = false;
};

}  // namespace sinter::cuda
