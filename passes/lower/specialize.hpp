#pragma once

#include "passes/ir/interior.hpp"

namespace sinter::passes {

/// An elementwise `kernel` over only some of its `points`, without the tests that have one answer
/// there and the code that they rule out. Each point of the result computes a `patch` of them,
/// whose extents must divide theirs. The axes stay as they are.
Kernel specialize(const Kernel& kernel, const Points& points, std::span<const std::int64_t> patch);

}  // namespace sinter::passes
