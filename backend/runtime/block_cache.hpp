#pragma once

#include <cstdint>
#include <list>
#include <optional>
#include <span>
#include <unordered_map>
#include <vector>

#include <sinter/memory.hpp>

#include "backend/runtime/idle_allowance.hpp"
#include "graph/buffer.hpp"

namespace sinter::backend {

/// Where a device's blocks come from.
class BlockSource {
 public:
  BlockSource() = default;
  BlockSource(const BlockSource&) = delete;
  BlockSource& operator=(const BlockSource&) = delete;
  virtual ~BlockSource() = default;

  /// Null if there is no room.
  virtual void* acquire(std::int64_t bytes) = 0;
  virtual void release(void* block) noexcept = 0;

  /// Hands the system back what it holds beyond the blocks that are out.
  virtual void trim() {}
  /// All that it has taken from the system, if it keeps more than the blocks that are out.
  virtual std::optional<std::int64_t> reserved() { return std::nullopt; }
};

/// A device's memory. It keeps just-freed blocks at hand, so that a loop reaches no allocator once
/// it is warm. Reuse is safe at once because a device's work runs in order.
class BlockCache {
 public:
  /// Keeps at most `capacity` idle bytes, and only its allowance when it has to make a block of a
  /// new size. The oldest go back to the source first.
  BlockCache(Device device, BlockSource& source, std::int64_t capacity)
      : device_(device), source_(source), capacity_(capacity) {}

  /// Uninitialised memory, aligned for any vector access, that returns here when it is dropped.
  /// Throws `OutOfMemory`.
  graph::BufferRef allocate(std::int64_t bytes);
  /// Likewise for a block of each size.
  std::vector<graph::BufferRef> allocate(std::span<const std::int64_t> sizes);

  MemoryUsage usage();
  void set_limit(std::optional<std::int64_t> bytes);
  void release_idle();

 private:
  struct Block;

  // The blocks of one size.
  struct Shelf {
    std::vector<Block*> idle;  // By falling address.
    std::size_t blocks = 0;
  };

  struct Block final : graph::Buffer {
    Block(void* start, std::int64_t size, BlockCache& from, Shelf& kept_on)
        : Buffer(start, size), cache(from), shelf(kept_on) {}
    void give_back() override { cache.put_back(*this); }

    BlockCache& cache;
    Shelf& shelf;
    std::list<Block>::iterator self;
  };

  Block* take(std::int64_t bytes);
  Block* take_fresh(std::int64_t bytes);
  [[noreturn]] void refuse(std::span<const std::int64_t> sizes, std::int64_t in_use) const;
  void put_back(Block& block);
  void make_way_for(std::int64_t bytes);
  void keep_idle_within(std::int64_t bytes);
  void release_oldest();
  std::int64_t room() const;

  Device device_;
  BlockSource& source_;
  std::int64_t capacity_;
  std::optional<std::int64_t> limit_;

  std::list<Block> in_use_;
  std::list<Block> idle_;  // Oldest first.
  std::unordered_map<std::int64_t, Shelf> shelves_;
  std::int64_t bytes_in_use_ = 0;
  std::int64_t idle_bytes_ = 0;
  IdleAllowance allowance_;
};

}  // namespace sinter::backend
