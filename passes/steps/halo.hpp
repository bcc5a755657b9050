#pragma once

#include <array>

#include "passes/ir/stencil.hpp"

namespace sinter::passes {

/// How far the steps of a stencil reach along one axis, and so how its tiles must overlap. It
/// follows no reach beyond 1024 points, so tiles must overlap by less.
class Halo {
 public:
  Halo(const Stencil& stencil, std::size_t axis, std::int64_t most_steps);

  /// Tiles of `size` that take so many steps, if anything of them would be left. Their starts and
  /// the ends of what they keep are multiples of `unit`, and those ends of `seam` too. Both are
  /// powers of two.
  std::optional<Cut> cut(std::int64_t size, std::int64_t steps, std::int64_t unit = 1,
                         std::int64_t seam = 1) const;

 private:
  struct Side {
    std::vector<std::int64_t> spoilt;  // After each count of steps, from 1.
    std::int64_t margin;               // The points beyond the grid that a step computes.
  };

  static Side measure(const Stencil& stencil, std::size_t axis, int direction, std::int64_t steps);

  std::int64_t extent_;
  bool is_periodic_;
  std::array<Side, 2> sides_;  // Before, and after.
};

}  // namespace sinter::passes
