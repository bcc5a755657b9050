// An elementwise kernel tests, at every point, for walls, pads and the seams of rolls, though they
// lie at its edges. Its *interior* is a box in which those tests have one answer, and so has code
// without them. The *frame* is the rest.
#pragma once

#include "passes/ir/kernel.hpp"

namespace sinter::passes {

/// A box of a kernel's points.
struct Points {
  std::vector<std::int64_t> first;
  std::vector<std::int64_t> extents;

  std::int64_t size() const;
};

struct Interior {
  Points points;
  /// The extents of the *patch* that each point of `kernel` computes. Neighbours in it share loads
  /// and arithmetic.
  std::vector<std::int64_t> patch;
  Kernel kernel;
  std::vector<int> threads = {};  ///< Of a GPU's block, along each axis of `kernel`.
};

/// How much of each end of an axis a frame may take.
constexpr std::int64_t widest_margin(std::int64_t extent) { return extent / 16; }

/// The frame of `kernel` around `interior`, as two boxes or fewer for each axis.
std::vector<Points> frame_of(const Kernel& kernel, const Points& interior);

/// The same code over only some of its points.
Kernel restricted(Kernel kernel, const Points& points);

/// One line for `explain()`.
std::string describe(const Interior& interior);

}  // namespace sinter::passes
