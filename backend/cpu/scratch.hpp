#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <memory>

#include "backend/cpu/cache_line.hpp"
#include "graph/base/shapes.hpp"

namespace sinter::cpu {

/// Uninitialised memory in whole cache lines.
class Scratch {
 public:
  struct alignas(cache_line_bytes) Line {
    std::array<std::byte, cache_line_bytes> bytes;
  };

  explicit Scratch(std::int64_t bytes)
      : lines_(std::make_unique_for_overwrite<Line[]>(
            static_cast<std::size_t>(graph::ceil_div(bytes, cache_line_bytes)))) {}
  std::byte* at(std::int64_t offset) const {
    return reinterpret_cast<std::byte*>(lines_.get()) + offset;
  }

 private:
  std::unique_ptr<Line[]> lines_;
};

}  // namespace sinter::cpu
