#include "backend/block_cache.hpp"

#include "backend/counters.hpp"
#include "graph/operation.hpp"
#include "passes/explain.hpp"

namespace sinter::backend {
namespace {

constexpr std::size_t most_idle_blocks = 4096;

}  // namespace

struct BlockCache::Lease final : graph::Buffer {
  Lease(BlockCache& from, std::int64_t size) : Buffer(from.take(size), size), cache(from) {
    counters.count_bytes(bytes);
  }
  Lease(const Lease&) = delete;
  Lease& operator=(const Lease&) = delete;
  ~Lease() override {
    counters.count_bytes(-bytes);
    cache.put_back({data, bytes});
  }

  BlockCache& cache;
};

graph::BufferRef BlockCache::allocate(std::int64_t bytes) {
  return std::make_shared<Lease>(*this, bytes);
}

void* BlockCache::take(std::int64_t bytes) {
  const std::scoped_lock lock(mutex_);
  if (auto [oldest, end] = by_size_.equal_range(bytes); oldest != end) {
    const auto newest = by_size_.extract(--end).mapped();
    void* block = newest->block;
    by_age_.erase(newest);
    idle_bytes_ -= bytes;
    return block;
  }
  if (void* block = source_.acquire(bytes)) return block;
  while (!by_age_.empty()) release_oldest();
  if (void* block = source_.acquire(bytes)) return block;
  graph::fail<OutOfMemory>(
      "{} has no room for {}, with {} in use by arrays; release some or work in parts", device_,
      passes::describe_bytes(bytes), passes::describe_bytes(counters.bytes_in_use));
}

void BlockCache::put_back(Idle idle) {
  const std::scoped_lock lock(mutex_);
  by_size_.emplace(idle.bytes, by_age_.insert(by_age_.end(), idle));
  idle_bytes_ += idle.bytes;
  while (idle_bytes_ > capacity_ || by_age_.size() > most_idle_blocks) release_oldest();
}

void BlockCache::release_oldest() {
  const Idle oldest = by_age_.front();
  by_size_.erase(by_size_.lower_bound(oldest.bytes));
  by_age_.pop_front();
  idle_bytes_ -= oldest.bytes;
  source_.release(oldest.block);
}

}  // namespace sinter::backend
