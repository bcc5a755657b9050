#pragma once

#include <string_view>

#include "passes/report/diagram.hpp"

namespace sinter::passes {

/// Merges boxes until each cluster, and each stretch between clusters, has about `most` at most.
/// What repeats is shown once, and the rest is summed up in runs of so many `noun`s.
Diagram condense(const Diagram& diagram, std::size_t most, std::string_view noun);

}  // namespace sinter::passes
