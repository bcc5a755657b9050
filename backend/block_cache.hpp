#pragma once

#include <cstdint>
#include <functional>
#include <list>
#include <map>
#include <mutex>

#include "graph/node.hpp"

namespace sinter::backend {

/// Keeps just-freed blocks at hand, so that a loop reaches no allocator once it is warm. Reuse is
/// safe at once because a device's work runs in order.
class BlockCache {
 public:
  /// Where blocks come from.
  struct Source {
    std::function<void*(std::int64_t bytes)> acquire;  ///< Null if there is no room.
    std::function<void(void* block)> release;
  };

  /// Keeps at most `capacity` idle bytes, beyond which the oldest go back to the source.
  BlockCache(Device device, Source source, std::int64_t capacity)
      : device_(device), source_(std::move(source)), capacity_(capacity) {}

  /// A block that returns here when it is dropped. Throws `OutOfMemory`.
  graph::BufferRef allocate(std::int64_t bytes);

 private:
  struct Lease;
  struct Idle {
    void* block;
    std::int64_t bytes;
  };

  void* take(std::int64_t bytes);
  void put_back(Idle idle);
  void release_oldest();

  Device device_;
  Source source_;
  std::int64_t capacity_;

  std::mutex mutex_;
  std::list<Idle> by_age_;
  std::multimap<std::int64_t, std::list<Idle>::iterator> by_size_;  // Equal sizes are by age too.
  std::int64_t idle_bytes_ = 0;
};

}  // namespace sinter::backend
