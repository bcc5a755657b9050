#pragma once

#include <atomic>
#include <cstdint>

#include <sinter/detail/counted.hpp>

namespace sinter::graph {

/// The references to an object, which starts with one.
class ReferenceCount {
 public:
  void add(std::uint32_t count = 1) { count_.fetch_add(count, std::memory_order_relaxed); }
  /// Drops references that are not the last.
  void drop_spare(std::uint32_t count) { count_.fetch_sub(count, std::memory_order_release); }

  /// Whether that was the last, in which case the count is 1 again. Most objects only ever have
  /// one, and so cost no atomic write.
  bool drop() {
    if (value() == 1) return true;
    if (count_.fetch_sub(1, std::memory_order_acq_rel) > 1) return false;
    count_.store(1, std::memory_order_relaxed);
    return true;
  }

  std::uint32_t value() const { return count_.load(std::memory_order_acquire); }

 private:
  std::atomic<std::uint32_t> count_ = 1;
};

/// A new reference to `object`, which may be null.
template <class T>
detail::Counted<T> share(T* object) {
  if (object) object->references.add();
  return detail::Counted<T>(object);
}

}  // namespace sinter::graph
