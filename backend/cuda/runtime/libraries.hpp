// What a call's routine needs in order to use one of NVIDIA's libraries. It includes none of
// theirs.
#pragma once

#include <functional>
#include <map>
#include <memory>
#include <mutex>
#include <typeindex>
#include <vector>

#include "passes/ir/hardware.hpp"

namespace sinter::cuda {

/// Whether the sources in a call's `toolkit/` folder are built. Name what they define only under
/// `if constexpr`, so that a build for the CPU alone links, and can still plan for a GPU.
inline constexpr bool has_toolkit = SINTER_HAS_CUDA;

class Queue;

/// The state of each library on one GPU.
class Libraries final : public passes::Libraries {
 public:
  explicit Libraries(Queue& queue) : queue_(queue) {}

  Queue& queue() const { return queue_; }

  /// The GPU's one `State`, which is made from its queue on first use. Threads share it.
  template <class State>
  State& get() {
    const std::scoped_lock lock(mutex_);
    std::shared_ptr<void>& state = states_[typeid(State)];
    if (!state) {
      const auto made = std::make_shared<State>(queue_);
      if constexpr (requires { made->release_unused(); })
        releasers_.emplace_back([made] { made->release_unused(); });
      state = made;
    }
    return *static_cast<State*>(state.get());
  }

  /// Calls the function of this name in each state that has one, when memory has run out.
  void release_unused() {
    const std::scoped_lock lock(mutex_);
    for (const auto& release : releasers_) release();
  }

 private:
  Queue& queue_;
  std::mutex mutex_;
  std::map<std::type_index, std::shared_ptr<void>> states_;
  std::vector<std::function<void()>> releasers_;
};

/// Those of a GPU that is here.
inline Libraries& libraries_of(const passes::Hardware& gpu) {
  return static_cast<Libraries&>(*gpu.libraries);
}

}  // namespace sinter::cuda
