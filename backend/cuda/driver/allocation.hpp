// What CUDA knows about the caller's pointers.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>

namespace sinter::cuda {

struct Allocation {
  enum class Kind : std::uint8_t { unknown, pinned, managed, device };

  Kind kind = Kind::unknown;  ///< Ordinary host memory is unknown to CUDA.
  int gpu = 0;
  std::uintptr_t start = 0;
  std::size_t bytes = 0;
};

/// The allocation that `address` is in. It starts no driver: until one runs, all is unknown.
Allocation allocation_at(const void* address);

/// Throws unless `memory` lies in one allocation that the GPU, whose context is current, can reach.
void require_addressable(std::span<const std::byte> memory, int gpu);

}  // namespace sinter::cuda
