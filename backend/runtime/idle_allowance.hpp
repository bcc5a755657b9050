#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>

namespace sinter::backend {

/// How many idle bytes are worth keeping while sizes are being asked for that none of them has. A
/// loop raises it, by coming back for sizes that were let go. Sizes that never return lower it.
class IdleAllowance {
 public:
  std::int64_t bytes() const { return least + earned_; }
  void raise(std::int64_t size) { earned_ += size; }
  void lower(std::int64_t size) { earned_ -= std::min(size, earned_); }

  /// Notes that a block was let go to keep within the allowance.
  void note_release(std::int64_t size) { released_[releases_++ % released_.size()] = size; }
  /// Whether one of that size was, lately.
  bool was_released(std::int64_t size) const {
    return std::ranges::find(released_, size) != released_.end();
  }

 private:
  static constexpr std::int64_t least = 16 << 20;

  std::int64_t earned_ = 0;
  std::array<std::int64_t, 1024> released_ = {};
  std::size_t releases_ = 0;
};

}  // namespace sinter::backend
