#pragma once

#include <cstdint>

#include "backend/cuda/driver.hpp"

namespace sinter::cuda {

/// A GPU's stream-ordered memory, in a pool of Sinter's own so that the caller's is left as it is.
class MemoryPool {
 public:
  MemoryPool(int device_index, Queue queue);

  /// Null if there is no room.
  void* acquire(std::int64_t bytes);

  /// Does not throw, since destructors call it. A failure is reported by the next `acquire`.
  void release(void* block) noexcept;

 private:
  Queue queue_;
  CUmemoryPool pool_ = nullptr;
  CUresult failed_release_ = CUDA_SUCCESS;
};

}  // namespace sinter::cuda
