#pragma once

#include <array>
#include <mutex>
#include <span>

#include "backend/cuda/driver/queue.hpp"
#include "graph/base/filler.hpp"

namespace sinter::cuda {

/// Large copies between a GPU and ordinary memory, which it cannot reach. A few threads each move
/// pieces through two pinned buffers, and fill or empty one while the GPU copies the other. The
/// buffers are made on first use and kept, and take at most 32 MiB.
class PinnedCopies {
 public:
  /// The driver's own staging is as quick for less.
  static constexpr std::size_t least_bytes = 2 << 20;

  explicit PinnedCopies(Queue& queue) : queue_(queue) {}

  /// Returns once the last piece is on its way.
  void upload(std::span<std::byte> destination, const graph::Filler& fill);
  void download(std::span<std::byte> destination, const std::byte* source);

 private:
  static constexpr std::size_t buffer_bytes = 2 << 20;

  struct Buffer {
    std::byte* data = nullptr;
    Event copied = {};  ///< The end of the GPU's latest copy to it or from it.
  };
  struct Piece {
    Buffer& buffer;
    std::size_t offset;
    std::size_t bytes;
  };

  /// Each thread calls `begin` with its pieces in order, and `end` one piece later.
  void for_each_piece(std::size_t bytes, const std::function<void(const Piece&)>& begin,
                      const std::function<void(const Piece&)>& end);
  Buffer& ready(Buffer& buffer) const;
  template <class Copy>
  void start(const Buffer& buffer, Copy&& copy);

  Queue& queue_;
  std::mutex mutex_;
  std::array<std::array<Buffer, 2>, 8> buffers_;
};

}  // namespace sinter::cuda
