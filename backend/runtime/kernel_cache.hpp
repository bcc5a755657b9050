#pragma once

#include <cstddef>
#include <map>
#include <memory>

namespace sinter::backend {

/// Compiled kernels, shared with the plans that run them. It keeps a bounded number that no plan
/// holds, so the plan cache's bound is its own too. The evaluation lock guards it.
template <class Key, class Kernel>
class KernelCache {
 public:
  /// The kernel's place, which is null if it is new.
  std::shared_ptr<Kernel>& operator[](Key key) { return kernels_[std::move(key)]; }

  /// Whether so many have come since the last sweep that another is due.
  bool is_crowded() const { return kernels_.size() >= swept_to_ + most_between_sweeps; }

  /// Forgets the kernels that no plan holds, and shows each to `unload` first.
  template <class Unload>
  void sweep(Unload&& unload) {
    std::erase_if(kernels_, [&](const auto& entry) {
      if (entry.second.use_count() == 1) unload(*entry.second);
      return entry.second.use_count() <= 1;
    });
    swept_to_ = kernels_.size();
  }

 private:
  static constexpr std::size_t most_between_sweeps = 256;

  std::map<Key, std::shared_ptr<Kernel>> kernels_;
  std::size_t swept_to_ = 0;
};

}  // namespace sinter::backend
