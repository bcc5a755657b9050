#pragma once

#include <cstdint>

namespace sinter::passes {

/// How a scatter adds up the terms that go to one element, before it touches that element.
struct Tally {
  enum class Method : std::uint8_t {
    counts,  ///< All terms are one integer, so a block only counts them, in shared memory.
    teams,   ///< A few threads that never meet at an element keep totals in shared memory.
    warps,   ///< A warp does, and merges the terms that meet.
    /// A thread keeps the total of its commonest element, and adds the other terms atomically. They
    /// go to its block's totals, if those have room.
    majority,
    runs,  ///< The terms are sorted, and a thread adds up each run in a stretch of them.
  };

  Method method;
  int team = 1;              ///< Neighbouring threads that take one line of the last axis.
  std::int64_t room = 0;     ///< The totals that a block has shared memory for.
  std::int64_t stretch = 0;  ///< Of the first axis, for runs.

  /// Whether each block leaves its totals in the workspace, for a second kernel to add up in order.
  bool keeps_copies() const { return room > 0 && method != Method::counts; }
};

/// The most bytes of totals that a warp keeps by itself. With more, too few warps would fit.
inline constexpr std::int64_t most_private_bytes = 24 * 1024;

}  // namespace sinter::passes
