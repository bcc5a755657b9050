#pragma once

#include <cstddef>
#include <map>
#include <memory>
#include <mutex>
#include <vector>

namespace sinter::backend {

/// Compiled kernels, shared with the plans that run them. It keeps a bounded number that no plan
/// holds, so the plan cache's bound is its own too. Threads may use it at once.
template <class Key, class Kernel>
class KernelCache {
 public:
  using Shared = std::shared_ptr<const Kernel>;

  /// Null if there is none.
  Shared find(const Key& key) {
    const std::scoped_lock lock(mutex_);
    const auto found = kernels_.find(key);
    return found == kernels_.end() ? nullptr : found->second;
  }

  /// Returns `kernel`, or the one that another thread has added meanwhile.
  Shared add(Key key, const Shared& kernel) {
    const std::scoped_lock lock(mutex_);
    return kernels_.try_emplace(std::move(key), kernel).first->second;
  }

  /// Whether so many have come since the last sweep that another is due.
  bool is_crowded() {
    const std::scoped_lock lock(mutex_);
    return kernels_.size() >= swept_to_ + most_between_sweeps;
  }

  /// Hands over the kernels that no plan holds.
  std::vector<Shared> sweep() {
    std::vector<Shared> unused;
    const std::scoped_lock lock(mutex_);
    unused.reserve(kernels_.size());
    std::erase_if(kernels_, [&](const auto& entry) {
      if (entry.second.use_count() > 1) return false;
      unused.push_back(entry.second);
      return true;
    });
    swept_to_ = kernels_.size();
    return unused;
  }

 private:
  static constexpr std::size_t most_between_sweeps = 256;

  std::mutex mutex_;
  std::map<Key, Shared> kernels_;
  std::size_t swept_to_ = 0;
};

}  // namespace sinter::backend
