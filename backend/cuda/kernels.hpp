#pragma once

#include <unordered_map>

#include "backend/backend.hpp"
#include "backend/cuda/codegen.hpp"
#include "backend/cuda/driver.hpp"

namespace sinter::cuda {

/// Compiles, caches and launches one GPU's generated kernels.
class Kernels {
 public:
  /// `counters` is device memory for `most_split_blocks` words.
  Kernels(Queue queue, int architecture, void* counters);

  backend::Launch prepare(const passes::Step& step, const Options& options);

 private:
  CUfunction function_for(const Generated& generated, bool fast_math);
  void clear(void* memory, std::int64_t bytes) const;
  void launch(CUfunction function, const Grid& grid, std::span<graph::Literal> values) const;

  Queue queue_;
  int architecture_;
  void* counters_;  // Zero between launches, since each kernel that counts or locks leaves them so.
  std::unordered_map<std::string, CUfunction> functions_;
};

}  // namespace sinter::cuda
