#pragma once

#include "backend/cuda/cublas.hpp"
#include "backend/cuda/cudnn.hpp"
#include "backend/cuda/kernels.hpp"

namespace sinter::cuda {

/// Turns plans into launches on one GPU.
class Launcher {
 public:
  /// `counters` is device memory for `most_split_blocks` words.
  Launcher(Queue queue, int architecture, void* counters);

  backend::Launch prepare(const passes::Plan& plan, const Options& options);

 private:
  void clear(void* memory, std::int64_t bytes) const;

  Queue queue_;
  void* counters_;  // Zero between launches, since each kernel that counts or locks leaves them so.
  Kernels kernels_;
  Cublas cublas_;
  Cudnn cudnn_;
};

}  // namespace sinter::cuda
