#pragma once

#include <cstddef>
#include <cstdint>

struct CUstream_st;

namespace sinter::cuda {

/// One line for CUB to sort into ascending order, stably and with NaN last.
struct RadixSort {
  enum class Key : std::uint8_t { uint32, uint64, float32, float64 };

  Key key;
  bool gives_positions;  ///< As int64, for unsigned keys.
  int bits;
  std::uint32_t length;
  std::size_t workspace_bytes;
  const void* source = nullptr;
  void* result = nullptr;
  void* workspace = nullptr;
};

/// Starts the sort; with no workspace, only checks that one of its size would do. Returns null, or
/// the words of the runtime's error.
const char* radix_sort(const RadixSort& sort, CUstream_st* stream);

}  // namespace sinter::cuda
