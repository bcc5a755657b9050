#pragma once

#include <map>
#include <unordered_map>

#include "backend/cuda/binaries.hpp"
#include "backend/cuda/codegen.hpp"
#include "backend/cuda/queue.hpp"

namespace sinter::cuda {

/// The generated kernels that are loaded on one GPU, by their text.
class Kernels {
 public:
  Kernels(Queue& queue, int architecture) : queue_(queue), architecture_(architecture) {}

  /// Where the kernel will be once `load_requested` has returned.
  const CUfunction& request(const Generated& kernel, bool fast_math);

  /// Builds all that are missing, together.
  void load_requested();

 private:
  struct Request {
    std::string entry_point;
    Source source;
  };

  Queue& queue_;
  int architecture_;
  std::unordered_map<std::string, CUfunction> exact_, fast_;
  std::map<CUfunction*, Request> missing_;
};

}  // namespace sinter::cuda
