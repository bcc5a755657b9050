#pragma once

#include <memory>
#include <span>
#include <utility>

#include "backend/cuda/codegen/codegen.hpp"
#include "backend/cuda/driver/queue.hpp"
#include "backend/runtime/kernel_cache.hpp"

namespace sinter::cuda {

/// One kernel's code on a GPU, whose context must be current when it is made and destroyed.
class Module {
 public:
  Module(const std::string& binary, const std::string& entry_point);

  CUfunction function() const { return function_; }

 private:
  struct Unload {
    void operator()(CUmodule module) const;
  };

  std::unique_ptr<CUmod_st, Unload> handle_;
  CUfunction function_ = nullptr;
};

/// The generated kernels that are loaded on one GPU, by their text. Threads may use it at once.
class Kernels {
 public:
  Kernels(Queue& queue, int architecture) : queue_(queue), architecture_(architecture) {}

  /// The module of each, which stays loaded while it is held. Those that are new compile together.
  std::vector<std::shared_ptr<const Module>> load(std::span<const Generated> kernels,
                                                  bool fast_math);

  /// Waits for the GPU, and unloads the modules that nothing holds.
  void release_unused();

 private:
  using Key = std::pair<bool, std::string>;  // fast_math and the text.

  Queue& queue_;
  int architecture_;
  backend::KernelCache<Key, Module> modules_;
};

}  // namespace sinter::cuda
