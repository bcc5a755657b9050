#pragma once

#include <set>
#include <string>

#include "graph/walk.hpp"

namespace sinter::passes {

/// A remark on each call of a public function whose result is wider than a floating-point argument,
/// unless the caller asked for that dtype. What a function widens only on the way gets none.
std::set<std::string> widenings(const graph::Walk& walk);

}  // namespace sinter::passes
