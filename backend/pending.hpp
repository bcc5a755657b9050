#pragma once

#include <span>
#include <vector>

#include "graph/node.hpp"

namespace sinter::backend {

/// The distinct nodes among `arrays` that are not evaluated, in a list for each device.
std::vector<std::vector<graph::NodeRef>> pending_by_device(std::span<const Array> arrays);

}  // namespace sinter::backend
