#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>

#include "graph/reference_count.hpp"

namespace sinter::graph {

/// Bounds checks that a buffer's contents rest on. The back end defines it.
struct PendingChecks;

/// Whose memory a buffer is.
enum class Owner : std::uint8_t {
  sinter,
  caller,       ///< It is only ever read.
  destination,  ///< The caller's too, given for one result to be written to.
};

/// A block of a device's memory. A back end derives from it to take the block back.
struct Buffer {
  Buffer(void* start, std::int64_t size, Owner whose = Owner::sinter)
      : owner(whose), data(static_cast<std::byte*>(start)), bytes(size) {}
  virtual ~Buffer() = default;

  /// Called when the last reference goes.
  virtual void give_back() = 0;

  /// The bytes that may be touched. A buffer over the caller's memory may have margins around them.
  virtual std::span<std::byte> memory() const { return {data, static_cast<std::size_t>(bytes)}; }

  ReferenceCount references;
  std::uint32_t place = 0;  ///< Among the inputs of the latest `Walk` to reach it.
  const Owner owner;
  std::byte* const data;
  const std::int64_t bytes;
  std::shared_ptr<const PendingChecks> checks;
};

inline void retain(Buffer* buffer) { buffer->references.add(); }
inline void release(Buffer* buffer) {
  if (buffer->references.drop()) buffer->give_back();
}

using BufferRef = detail::Counted<Buffer>;

}  // namespace sinter::graph
