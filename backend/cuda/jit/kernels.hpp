#pragma once

#include <map>
#include <memory>
#include <utility>

#include "backend/cuda/codegen/codegen.hpp"
#include "backend/cuda/driver/queue.hpp"
#include "backend/cuda/jit/binaries.hpp"
#include "backend/runtime/kernel_cache.hpp"

namespace sinter::cuda {

/// One kernel's code on a GPU. Both are null until it is loaded.
struct Module {
  CUmodule handle = nullptr;
  CUfunction function = nullptr;
};

/// The generated kernels that are loaded on one GPU, by their text.
class Kernels {
 public:
  Kernels(Queue& queue, int architecture) : queue_(queue), architecture_(architecture) {}

  /// The kernel's module, which is loaded once `load_requested` has returned, and stays so for as
  /// long as it is held.
  std::shared_ptr<const Module> request(const Generated& kernel, bool fast_math);

  /// Builds all that are missing, together.
  void load_requested();

  /// Waits for the GPU, and unloads the modules that nothing holds.
  void release_unused();

 private:
  struct Request {
    std::string entry_point;
    Source source;
  };

  Queue& queue_;
  int architecture_;
  backend::KernelCache<std::pair<bool, std::string>, Module> modules_;  // By fast_math and text.
  std::map<std::shared_ptr<Module>, Request> missing_;
};

}  // namespace sinter::cuda
