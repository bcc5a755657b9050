#pragma once

#include "backend/cuda/jit/kernels.hpp"
#include "backend/runtime/command.hpp"

namespace sinter::cuda {

/// Turns plans into commands on one GPU.
class Launcher {
 public:
  /// `counters` is `counter_bytes` of device memory.
  Launcher(Queue& queue, int architecture, void* counters);

  backend::Command prepare(const passes::Plan& plan, std::span<const passes::Launch> launches);

  void release_kernels() { kernels_.release_unused(); }

 private:
  void clear(void* memory, std::int64_t bytes) const;

  Queue& queue_;
  void* counters_;  // Zero between launches, since each kernel that counts or locks leaves them so.
  Kernels kernels_;
};

}  // namespace sinter::cuda
