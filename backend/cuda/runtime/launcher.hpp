#pragma once

#include "backend/cuda/jit/kernels.hpp"
#include "calls/gemm/toolkit/cublas.hpp"
#include "calls/gemm/toolkit/cublas_lt.hpp"
#include "calls/layer/cudnn.hpp"
#include "passes/ir/libraries.hpp"

namespace sinter::cuda {

/// Turns plans into launches on one GPU, and answers for its libraries.
class Launcher final : public passes::Libraries {
 public:
  /// `counters` is device memory for `most_split_blocks` words.
  Launcher(Queue& queue, const passes::Hardware& hardware, void* counters);

  backend::Command prepare(const passes::Plan& plan, std::span<const passes::Launch> launches,
                           const Options& options);

  void release_kernels() { kernels_.release_unused(); }

  bool has_cudnn() override { return Cudnn::is_available(); }
  std::optional<std::int64_t> workspace_for(const passes::GemmStep& gemm, bool fast_math) override;
  std::optional<std::int64_t> workspace_for(const passes::Layer& layer, bool fast_math) override;

 private:
  backend::Command prepare_call(const passes::Step& step, const Options& options);
  void clear(void* memory, std::int64_t bytes) const;

  Queue& queue_;
  const passes::Hardware& hardware_;
  void* counters_;  // Zero between launches, since each kernel that counts or locks leaves them so.
  Kernels kernels_;
  Cublas cublas_;
  CublasLt cublas_lt_;
  Cudnn cudnn_;
};

}  // namespace sinter::cuda
