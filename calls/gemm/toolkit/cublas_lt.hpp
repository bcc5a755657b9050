#pragma once

#include "backend/cuda/driver/queue.hpp"
#include "backend/runtime/backend.hpp"

struct cublasLtContext;

namespace sinter::cuda {

/// Matrix products that add an array or apply an activation, on one GPU.
class CublasLt {
 public:
  explicit CublasLt(Queue& queue) : queue_(queue) {}

  /// Nothing if cuBLASLt has no algorithm for it.
  std::optional<std::int64_t> workspace_for(const passes::GemmStep& gemm, bool fast_math);

  backend::Command prepare(const passes::Step& step, const Options& options);

 private:
  cublasLtContext* handle();

  Queue& queue_;
  cublasLtContext* handle_ = nullptr;
};

}  // namespace sinter::cuda
